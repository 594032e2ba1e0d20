//! Parses a JavaScript object or array literal into JSON, without running any code.
//!
//! Beyond JSON it reads bare and numeric keys, single quotes, comments, trailing commas and a minifier's `!0`. A value
//! that needs evaluation, such as a function or a variable, becomes null.

use serde_json::{Number, Value};

/// Dropping a nested value recurses, so deeper literals are rejected.
const MAX_DEPTH: usize = 100;

/// A position in the source of a script. It only stops at ASCII bytes or at the end, so it never splits a character.
pub(super) struct Cursor<'a> {
    pub(super) source: &'a str,
    pub(super) at: usize,
}

/// Recognises the objects that have a page's title.
pub(crate) struct Title<'a> {
    /// The keys that a title may have.
    pub(crate) keys: &'a [&'a str],
    /// A title under one of these keys, such as that of a variant, stands for the object that has the key.
    pub(crate) parts: &'a [&'a str],
    pub(crate) matches: &'a dyn Fn(&str) -> bool,
}

enum Container {
    Array(Vec<Value>),
    /// The fields so far, and the key of the value that is being read.
    Object(Vec<(String, Value)>, String),
}

pub(super) fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn skip_past(&mut self, end: &str) {
        self.at = self.rest().find(end).map_or(self.source.len(), |found| self.at + found + end.len());
    }

    /// Skips white space and comments, and returns the byte after them.
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match self.source.as_bytes()[self.at..] {
                [] => return None,
                [byte, ..] if byte.is_ascii_whitespace() => self.at += 1,
                [b'/', b'/', ..] => self.skip_past("\n"),
                [b'/', b'*', ..] => self.skip_past("*/"),
                [byte, ..] => return Some(byte),
            }
        }
    }

    /// Moves past one token: a string, a regular expression, a word or a punctuation mark. `previous` is the first
    /// byte of the token before it, which tells a regular expression from a division.
    pub(super) fn skip_token(&mut self, previous: u8) {
        let bytes = self.source.as_bytes();
        let first = bytes[self.at];
        self.at += 1;
        if is_identifier(first) {
            self.at += bytes[self.at..].iter().take_while(|&&byte| is_identifier(byte)).count();
        } else if matches!(first, b'"' | b'\'' | b'`') || (first == b'/' && b"(,=:[!&|?{;".contains(&previous)) {
            // Only a template spans lines. Stopping at a line break limits the effect of a misread quote.
            let line_end = if first == b'`' { first } else { b'\n' };
            while let Some(found) = memchr::memchr3(first, b'\\', line_end, &bytes[self.at..]) {
                self.at += found + 1;
                if bytes[self.at - 1] != b'\\' {
                    return;
                }
                self.at = self.source.ceil_char_boundary(self.at + 1);
            }
            self.at = bytes.len();
        }
    }

    /// Reads the string that starts at the cursor.
    pub(super) fn string(&mut self) -> Option<String> {
        let quote = self.peek().filter(|byte| matches!(byte, b'"' | b'\'' | b'`'))?;
        self.at += 1;
        let mut text = String::new();
        loop {
            let rest = self.rest();
            let Some(found) = memchr::memchr2(quote, b'\\', rest.as_bytes()) else {
                self.at = self.source.len();
                return None;
            };
            text.push_str(&rest[..found]);
            self.at += found + 1;
            if rest.as_bytes()[found] == quote {
                return Some(text);
            }
            let escaped = self.rest().chars().next()?;
            self.at += escaped.len_utf8();
            match escaped {
                'n' => text.push('\n'),
                't' => text.push('\t'),
                'r' | 'b' | 'f' | 'v' | '0' | '\n' | '\r' => {}
                'x' => text.extend(self.hex(2).and_then(char::from_u32)),
                'u' => text.push(self.unicode_escape().unwrap_or(char::REPLACEMENT_CHARACTER)),
                _ => text.push(escaped),
            }
        }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let value = u32::from_str_radix(self.rest().get(..digits)?, 16).ok()?;
        self.at += digits;
        Some(value)
    }

    fn unicode_escape(&mut self) -> Option<char> {
        if self.rest().starts_with('{') {
            let digits = self.rest().bytes().take(8).position(|byte| byte == b'}')? - 1;
            self.at += 1;
            let value = self.hex(digits)?;
            self.at += 1;
            return char::from_u32(value);
        }
        let first = self.hex(4)?;
        if !(0xD800..0xDC00).contains(&first) || !self.rest().starts_with("\\u") {
            return char::from_u32(first);
        }
        self.at += 2;
        char::decode_utf16([first as u16, self.hex(4)? as u16]).next()?.ok()
    }

    /// Reads the object or array that starts at the cursor. Each value that it holds uses one unit of `budget`.
    pub(super) fn literal(&mut self, budget: &mut usize) -> Option<Value> {
        let mut open: Vec<Container> = Vec::new();
        loop {
            let next = self.peek()?;
            let value = if next == b',' && !open.is_empty() {
                self.at += 1;
                continue;
            } else if matches!(next, b'}' | b']') {
                self.at += 1;
                match (open.pop()?, next) {
                    (Container::Array(values), b']') => Value::Array(values),
                    (Container::Object(fields, _), b'}') => Value::Object(fields.into_iter().collect()),
                    _ => return None,
                }
            } else {
                *budget = budget.checked_sub(1)?;
                if let Some(Container::Object(_, key)) = open.last_mut() {
                    *key = self.key()?;
                }
                let container = match self.peek()? {
                    b'{' => Some(Container::Object(Vec::new(), String::new())),
                    b'[' => Some(Container::Array(Vec::new())),
                    _ => None,
                };
                match container {
                    Some(_) if open.len() == MAX_DEPTH => return None,
                    Some(container) => {
                        self.at += 1;
                        open.push(container);
                        continue;
                    }
                    None => self.scalar()?,
                }
            };
            if open.is_empty() {
                return Some(value);
            }
            // An operator or a call after the value makes it part of an expression.
            let value = if matches!(self.peek()?, b',' | b'}' | b']') { value } else { self.skip_expression()? };
            match open.last_mut()? {
                Container::Array(values) => values.push(value),
                Container::Object(fields, key) => fields.push((std::mem::take(key), value)),
            }
        }
    }

    /// Moves past the literal at the cursor without building it, and returns where its objects with the title start.
    pub(super) fn find_titled(&mut self, title: &Title) -> Option<Vec<usize>> {
        // Where each open container starts, and the key that it is under. An array passes its key on to its items.
        let mut open: Vec<(usize, &str)> = Vec::new();
        let (mut found, mut previous, mut word, mut key) = (Vec::new(), b'=', "", "");
        loop {
            let (next, start) = (self.peek()?, self.at);
            if previous == b':' && matches!(next, b'"' | b'\'' | b'`') && title.keys.contains(&key) {
                if (title.matches)(&self.string()?) {
                    let owner = open.iter().rev().find(|(_, key)| !title.parts.contains(key));
                    found.extend(owner.map(|&(start, _)| start));
                }
            } else {
                self.skip_token(previous);
            }
            match next {
                b'{' | b'[' if open.len() == MAX_DEPTH => return None,
                b'{' | b'[' if previous == b':' || open.is_empty() => open.push((start, key)),
                b'{' | b'[' => open.push((start, open[open.len() - 1].1)),
                b'}' | b']' if open.pop().is_some() && open.is_empty() => return Some(found),
                b':' => key = word.trim_matches(['"', '\'']),
                _ => word = &self.source[start..self.at],
            }
            previous = next;
        }
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Option<String> {
        let key = if matches!(self.peek()?, b'"' | b'\'') { self.string()? } else { self.word().to_owned() };
        (self.peek()? == b':').then(|| self.at += 1).map(|()| key)
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take_while(|&byte| is_identifier(byte) || b".+-!".contains(&byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn scalar(&mut self) -> Option<Value> {
        if matches!(self.peek()?, b'"' | b'\'' | b'`') {
            return self.string().map(Value::String);
        }
        Some(match self.word() {
            "true" | "!0" => Value::Bool(true),
            "false" | "!1" => Value::Bool(false),
            word => {
                let float = || word.parse().ok().and_then(Number::from_f64);
                word.parse::<Number>().ok().or_else(float).map_or(Value::Null, Value::Number)
            }
        })
    }

    /// Moves to the comma or bracket that ends the current value.
    fn skip_expression(&mut self) -> Option<Value> {
        let (mut depth, mut previous) = (0usize, b':');
        loop {
            let next = self.peek()?;
            match next {
                b',' | b'}' | b']' if depth == 0 => return Some(Value::Null),
                b';' if depth == 0 => return None,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
            self.skip_token(previous);
            previous = next;
        }
    }
}
