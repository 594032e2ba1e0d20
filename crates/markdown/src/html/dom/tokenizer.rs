//! Splits HTML into tags and text, as ranges of the input.
//!
//! html5ever's own tokenizer copies every attribute and script a character at a time, and is quadratic in a tag's
//! attributes. This one jumps between delimiters, and a differential test checks that both give the same tokens.

use std::ops::Range;

use memchr::{memchr, memchr2};

/// Further attributes of one tag are ignored.
pub(super) const MAX_ATTRIBUTES: usize = 256;

const CDATA: &str = "<![CDATA[";

pub(crate) enum Token<'a> {
    Text(&'a str),
    /// Its attributes are in [`Tokenizer::attributes`].
    Start {
        name: &'a str,
        self_closing: bool,
    },
    End(&'a str),
    Comment(&'a str),
    Doctype(&'a str),
}

pub(crate) struct Tokenizer<'a> {
    html: &'a str,
    at: usize,
    /// The names and values of the latest tag.
    pub(crate) attributes: Vec<(Range<usize>, Range<usize>)>,
}

fn ends_name(byte: u8) -> bool {
    byte <= b'>' && (byte.is_ascii_whitespace() || byte == b'/' || byte == b'>')
}

impl<'a> Tokenizer<'a> {
    pub(crate) fn new(html: &'a str, range: Range<usize>) -> Self {
        Tokenizer { html: &html[..range.end], at: range.start, attributes: Vec::new() }
    }

    pub(crate) fn next_token(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        match &self.html.as_bytes()[start..] {
            [] => None,
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                self.tag(start + 1).map(|(name, self_closing)| Token::Start { name, self_closing })
            }
            [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                self.tag(start + 2).map(|tag| Token::End(tag.0))
            }
            [b'<', b'!', b'-', b'-', ..] => Some(self.comment()),
            [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => {
                let end = self.find(b'>', start);
                self.at = self.html.len().min(end + 1);
                let inside = &self.html[start + 1..end];
                let is_doctype = inside.get(..8).is_some_and(|word| word.eq_ignore_ascii_case("!doctype"));
                Some(if is_doctype { Token::Doctype(&inside[8..]) } else { Token::Comment(inside) })
            }
            _ => {
                self.at = self.find(b'<', start + 1);
                Some(Token::Text(&self.html[start..self.at]))
            }
        }
    }

    /// The name of the tag at the cursor, and whether it is an end tag.
    pub(super) fn peek_tag(&self) -> Option<(&'a str, bool)> {
        let (start, is_end) = match self.html.as_bytes()[self.at..] {
            [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => (self.at + 2, true),
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => (self.at + 1, false),
            _ => return None,
        };
        Some((&self.html[start..self.skip_while(start, |byte| !ends_name(byte))], is_end))
    }

    pub(super) fn is_at_cdata(&self) -> bool {
        self.html.as_bytes()[self.at..].starts_with(CDATA.as_bytes())
    }

    /// The text of the CDATA section at the cursor. Only SVG, MathML and XHTML have them.
    pub(super) fn cdata(&mut self) -> &'a str {
        let rest = &self.html[self.at + CDATA.len()..];
        let (text, after) = rest.split_once("]]>").unwrap_or((rest, ""));
        self.at = self.html.len() - after.len();
        text
    }

    /// Everything up to the end tag of `name`, which is consumed.
    pub(crate) fn raw_text(&mut self, name: &str) -> Range<usize> {
        let start = self.at;
        let end = if name == "script" { self.script_end() } else { self.end_tag(name) };
        self.at = end;
        self.next_token();
        start..end
    }

    pub(super) fn rest(&mut self) -> Range<usize> {
        std::mem::replace(&mut self.at, self.html.len())..self.html.len()
    }

    fn find(&self, byte: u8, from: usize) -> usize {
        memchr(byte, &self.html.as_bytes()[from..]).map_or(self.html.len(), |offset| from + offset)
    }

    fn skip_while(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        self.html.as_bytes()[from..].iter().position(|&byte| !test(byte)).map_or(self.html.len(), |n| from + n)
    }

    fn is_name_at(&self, at: usize, name: &str) -> bool {
        let found = self.html.as_bytes().get(at..=at + name.len()).and_then(<[u8]>::split_last);
        found.is_some_and(|(&after, found)| ends_name(after) && found.eq_ignore_ascii_case(name.as_bytes()))
    }

    fn is_end_tag_at(&self, at: usize, name: &str) -> bool {
        self.html.as_bytes().get(at + 1) == Some(&b'/') && self.is_name_at(at + 2, name)
    }

    fn end_tag(&self, name: &str) -> usize {
        let mut at = self.find(b'<', self.at);
        while at < self.html.len() && !self.is_end_tag_at(at, name) {
            at = self.find(b'<', at + 1);
        }
        at
    }

    /// Inside `<!-- <script>`, the next `</script>` does not end the element.
    fn script_end(&self) -> usize {
        let bytes = self.html.as_bytes();
        let (mut at, mut commented, mut nested) = (self.at, false, false);
        while let Some(offset) = memchr2(b'<', if commented { b'>' } else { b'<' }, &bytes[at..]) {
            at += offset;
            if bytes[at] == b'>' {
                if bytes[..at].ends_with(b"--") {
                    (commented, nested) = (false, false);
                }
            } else if self.is_end_tag_at(at, "script") {
                if !std::mem::take(&mut nested) {
                    return at;
                }
            } else if commented {
                nested |= self.is_name_at(at + 1, "script");
            } else {
                commented = bytes[at..].starts_with(b"<!--");
            }
            at += 1;
        }
        bytes.len()
    }

    fn comment(&mut self) -> Token<'a> {
        let start = self.at + 4;
        let mut end = self.find(b'>', start);
        while end < self.html.len() {
            // The opening dashes count, so that `<!-->` is a whole comment.
            if self.html[start - 2..end].ends_with("--") || self.html[start..end].ends_with("--!") {
                break;
            }
            end = self.find(b'>', end + 1);
        }
        self.at = self.html.len().min(end + 1);
        Token::Comment(self.html[start..end].trim_end_matches('-'))
    }

    /// `None` when the input ends inside the tag.
    fn tag(&mut self, start: usize) -> Option<(&'a str, bool)> {
        let bytes = self.html.as_bytes();
        self.at = bytes.len();
        self.attributes.clear();
        let mut at = self.skip_while(start, |byte| !ends_name(byte));
        let name = &self.html[start..at];
        loop {
            let gap = at;
            at = self.skip_while(at, |byte| byte.is_ascii_whitespace() || byte == b'/');
            if *bytes.get(at)? == b'>' {
                self.at = at + 1;
                return Some((name, at > gap && bytes[at - 1] == b'/'));
            }
            let key = at..self.skip_while(at + 1, |byte| !ends_name(byte) && byte != b'=');
            at = self.skip_while(key.end, |byte| byte.is_ascii_whitespace());
            let mut value = at..at;
            if *bytes.get(at)? == b'=' {
                at = self.skip_while(at + 1, |byte| byte.is_ascii_whitespace());
                if let quote @ (b'"' | b'\'') = *bytes.get(at)? {
                    value = at + 1..at + 1 + memchr(quote, &bytes[at + 1..])?;
                    at = value.end + 1;
                } else {
                    value = at..self.skip_while(at, |byte| !byte.is_ascii_whitespace() && byte != b'>');
                    at = value.end;
                }
            }
            if self.attributes.len() < MAX_ATTRIBUTES {
                self.attributes.push((key, value));
            }
        }
    }
}
