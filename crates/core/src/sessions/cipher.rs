//! The encryption of a stored session.
//!
//! ```text
//! version (1 byte) | key id (8) | nonce (12) | AES-256-GCM ciphertext | tag (16)
//! ```
//!
//! The key id tells a wrong key from a damaged record, which need different fixes. The tag also covers the header, the
//! session's id and its caller, so whoever can write to the database cannot move a record to a row of their own.

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use hkdf::Hkdf;
use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

const VERSION: u8 = 1;
const KEY_ID_BYTES: usize = 8;
const NONCE_BYTES: usize = 12;

/// Why a record could not be decrypted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum DecryptError {
    #[error("this session was encrypted with another key")]
    OtherKey,
    #[error("this session's record is of format {0}, so it is damaged or was written by a newer hermes-crawler")]
    OtherVersion(u8),
    #[error("this session's record is damaged")]
    Damaged,
}

/// The row that a record belongs in.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub session_id: &'a str,
    pub caller: &'a str,
}

pub(crate) struct Key {
    cipher: Aes256Gcm,
    id: [u8; KEY_ID_BYTES],
}

impl Key {
    pub(super) fn derive(secret: &SecretString) -> Self {
        let source = Hkdf::<Sha256>::new(Some(b"hermes-crawler sessions"), secret.expose_secret().trim().as_bytes());
        let (mut key, mut id) = (Zeroizing::new([0; 32]), [0; KEY_ID_BYTES]);
        source.expand(b"key", &mut *key).and(source.expand(b"key id", &mut id)).expect("both fit in one block");
        Self { cipher: Aes256Gcm::new((&*key).into()), id }
    }

    pub(super) fn encrypt(&self, plain: &[u8], owner: Owner) -> Vec<u8> {
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).expect("the system has a source of randomness");
        let payload = Payload { msg: plain, aad: &self.binding(owner) };
        let ciphertext = self.cipher.encrypt(&nonce.into(), payload).expect("a session is far below 64 GiB");
        [&[VERSION][..], &self.id, &nonce, &ciphertext].concat()
    }

    pub(super) fn decrypt(&self, record: &[u8], owner: Owner) -> Result<Zeroizing<Vec<u8>>, DecryptError> {
        let (&version, rest) = record.split_first().ok_or(DecryptError::Damaged)?;
        if version != VERSION {
            return Err(DecryptError::OtherVersion(version));
        }
        let (id, rest) = rest.split_first_chunk::<KEY_ID_BYTES>().ok_or(DecryptError::Damaged)?;
        let (nonce, ciphertext) = rest.split_first_chunk::<NONCE_BYTES>().ok_or(DecryptError::Damaged)?;
        if *id != self.id {
            return Err(DecryptError::OtherKey);
        }
        let payload = Payload { msg: ciphertext, aad: &self.binding(owner) };
        self.cipher.decrypt(nonce.into(), payload).map(Zeroizing::new).map_err(|_| DecryptError::Damaged)
    }

    /// No id holds a NUL, so two owners never give the same bytes.
    fn binding(&self, owner: Owner) -> Vec<u8> {
        [&[VERSION][..], &self.id, owner.session_id.as_bytes(), b"\0", owner.caller.as_bytes()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWNER: Owner = Owner { session_id: "ss_1", caller: "ann" };

    fn key(secret: &str) -> Key {
        Key::derive(&secret.into())
    }

    #[test]
    fn a_record_decrypts_only_with_its_key_and_in_its_row() {
        let record = key("first secret").encrypt(b"sid=plum", OWNER);
        assert_eq!(*key("first secret\n").decrypt(&record, OWNER).unwrap(), b"sid=plum");
        assert_eq!(key("second secret").decrypt(&record, OWNER), Err(DecryptError::OtherKey));
        for other in [Owner { session_id: "ss_2", ..OWNER }, Owner { caller: "bob", ..OWNER }] {
            assert_eq!(key("first secret").decrypt(&record, other), Err(DecryptError::Damaged));
        }
    }

    #[test]
    fn encrypting_twice_gives_two_records_and_neither_shows_the_text() {
        let [one, other] = [(); 2].map(|()| key("secret").encrypt(b"sid=plum", OWNER));
        assert_ne!(one, other);
        assert!(!one.windows(4).any(|bytes| bytes == b"plum"));
    }

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let key = key("secret");
        let record = key.encrypt(b"sid=plum", OWNER);
        for at in 0..record.len() {
            let mut changed = record.clone();
            changed[at] ^= 2;
            let expected = match at {
                0 => DecryptError::OtherVersion(3),
                1..=KEY_ID_BYTES => DecryptError::OtherKey,
                _ => DecryptError::Damaged,
            };
            assert_eq!(key.decrypt(&changed, OWNER), Err(expected));
            assert_eq!(key.decrypt(&record[..at], OWNER), Err(DecryptError::Damaged));
        }
    }

    /// The record was made with Python's `cryptography` from the layout above. Stored sessions depend on it.
    #[test]
    fn the_format_stays_readable() {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let record = BASE64_STANDARD.decode("Aazr4pKCKNPwAAECAwQFBgcICQoLf8AYaQlXkCW84JlHsh0CGrmc9uBPkJM3").unwrap();
        assert_eq!(*key("secret").decrypt(&record, OWNER).unwrap(), b"sid=plum");
    }
}
