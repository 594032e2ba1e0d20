//! Where the encryption key comes from: the settings, or else a file beside the SQLite database.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use tokio::sync::OnceCell;

use super::cipher::Key;
use crate::types::new_id;

/// The name of the key's file in the data folder.
pub const KEY_FILE: &str = "session.key";

/// Why there is no key.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoKey {
    #[error("sessions in PostgreSQL need PROFILE_ENCRYPTION_KEY, a long secret string that every replica shares")]
    NotSet,
    #[error("PROFILE_ENCRYPTION_KEY is not set, and the key file {} cannot be used ({error})", path.display())]
    File { path: PathBuf, error: io::Error },
}

pub(crate) struct Keyring {
    key: OnceCell<Key>,
    /// `None` when replicas share the database, since each would make a different file.
    file: Option<PathBuf>,
}

impl Keyring {
    pub fn new(secret: Option<&SecretString>, local_folder: Option<&Path>) -> Self {
        Self {
            key: OnceCell::new_with(secret.map(Key::derive)),
            file: local_folder.map(|folder| folder.join(KEY_FILE)),
        }
    }

    /// The key for a new record. The first one makes the file.
    pub async fn for_encrypting(&self) -> Result<&Key, NoKey> {
        self.load(|path| match read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => create(path).and_then(|()| read(path)),
            found => found,
        })
        .await
    }

    /// The key for a stored record. A missing file stays missing, so that the operator can put it back.
    pub async fn for_decrypting(&self) -> Result<&Key, NoKey> {
        self.load(read).await
    }

    async fn load(&self, fetch: fn(&Path) -> io::Result<SecretString>) -> Result<&Key, NoKey> {
        let from_file = || async move {
            let path = self.file.clone().ok_or(NoKey::NotSet)?;
            let file = path.clone();
            let secret = tokio::task::spawn_blocking(move || fetch(&file)).await.unwrap_or_else(|e| Err(e.into()));
            secret.map(|secret| Key::derive(&secret)).map_err(|error| NoKey::File { path, error })
        };
        self.key.get_or_try_init(from_file).await
    }
}

fn read(path: &Path) -> io::Result<SecretString> {
    let secret = SecretString::from(std::fs::read_to_string(path)?);
    match secret.expose_secret().trim().len() {
        ..32 => Err(io::Error::other("it is too short to hold a key")),
        _ => Ok(secret),
    }
}

/// Creates the file atomically and only once, so that racing processes all read the same key.
fn create(path: &Path) -> io::Result<()> {
    let folder = path.parent().expect("the file is in a folder");
    std::fs::create_dir_all(folder)?;
    // A temporary file is made with mode 0600.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}{}", new_id("key"), new_id(""))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => std::fs::File::open(folder)?.sync_all(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::super::cipher::Owner;
    use super::*;

    const OWNER: Owner = Owner { session_id: "ss_1", caller: "local" };

    #[tokio::test]
    async fn racing_processes_share_one_private_key_file_that_also_works_as_the_setting() {
        let folder = tempfile::tempdir().unwrap();
        let data = folder.path().join("data");
        let rings: Vec<_> = (0..8).map(|_| Keyring::new(None, Some(&data))).collect();
        let keys = futures_util::future::try_join_all(rings.iter().map(Keyring::for_encrypting)).await.unwrap();

        let file = data.join(KEY_FILE);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(data.read_dir().unwrap().count(), 1);
        let moved = Keyring::new(Some(&read(&file).unwrap()), None);
        for key in keys {
            assert!(moved.for_decrypting().await.unwrap().decrypt(&key.encrypt(b"text", OWNER), OWNER).is_ok());
        }
    }

    #[tokio::test]
    async fn a_missing_or_emptied_file_is_named_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let (ring, file) = (Keyring::new(None, Some(folder.path())), folder.path().join(KEY_FILE));
        assert!(ring.for_decrypting().await.err().unwrap().to_string().contains(KEY_FILE));
        assert!(!file.exists());

        std::fs::write(&file, "\n").unwrap();
        assert!(ring.for_encrypting().await.err().unwrap().to_string().contains("too short"));
        assert_eq!(std::fs::read(&file).unwrap(), b"\n");
    }
}
