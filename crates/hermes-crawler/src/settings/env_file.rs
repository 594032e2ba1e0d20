//! Parses a file of `NAME=value` lines.
//!
//! We do not use `dotenvy`: it expands `$NAME` in values, which silently changes a password, and its errors quote the
//! invalid line, which can print one. Here values are literal, and an error gives only the line number.

use encoding_rs::UTF_8;

/// Returns the file's assignments in order.
pub fn parse(bytes: &[u8]) -> Result<Vec<(String, String)>, String> {
    let text = UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
    let assignments = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    assignments.map(|(line, number)| assignment(line).map_err(|why| format!("line {number} {why}"))).collect()
}

fn assignment(line: &str) -> Result<(String, String), &'static str> {
    let (name, value) = line.split_once('=').ok_or("is not NAME=value")?;
    let name = match name.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => name,
        _ => return Err("does not start with a variable's name"),
    };
    if value.contains('\0') {
        return Err("contains a NUL character");
    }
    let value = match value.trim_start().chars().next() {
        Some(quote @ ('"' | '\'')) => quoted(&value.trim_start()[1..], quote)?,
        Some('“' | '‘' | '”') => return Err("has curly quotes: use straight ones"),
        _ => value[..value.find(" #").into_iter().chain(value.find("\t#")).min().unwrap_or(value.len())]
            .trim()
            .to_owned(),
    };
    if value.contains(char::REPLACEMENT_CHARACTER) {
        return Err("is not valid UTF-8");
    }
    Ok((name.to_owned(), value))
}

fn quoted(text: &str, quote: char) -> Result<String, &'static str> {
    let (mut value, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\', '$']) => value.extend(chars.next()),
            _ if c == quote => {
                let rest = chars.as_str().trim_start();
                return if rest.is_empty() || rest.starts_with('#') {
                    Ok(value)
                } else {
                    Err("has text after its closing quote")
                };
            }
            _ => value.push(c),
        }
    }
    Err("has no closing quote")
}

#[cfg(test)]
mod tests {
    use super::parse;

    fn values(bytes: &[u8]) -> Vec<String> {
        parse(bytes).unwrap().into_iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    #[test]
    fn values_are_literal() {
        let file =
            "\u{feff}# note\r\n\r\nexport A = 1 # why\r\nB=pa$$#word\r\nC=\"x \\\" # y\" # z\rD='a\\b'\nE= # unset\n";
        assert_eq!(values(file.as_bytes()), ["A=1", "B=pa$$#word", "C=x \" # y", "D=a\\b", "E="]);
    }

    #[test]
    fn utf16_file_from_powershell_is_read() {
        let utf16: Vec<u8> = "\u{feff}LOCALE=zh-CN\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(values(&utf16), ["LOCALE=zh-CN"]);
    }

    #[test]
    fn value_in_a_legacy_encoding_is_rejected_but_a_comment_is_not() {
        assert_eq!(values(b"# caf\xe9\nA=1 # caf\xe9\n"), ["A=1"]);
        assert_eq!(parse(b"A=caf\xe9\n").unwrap_err(), "line 1 is not valid UTF-8");
    }

    #[test]
    fn error_gives_the_line_number_but_not_its_text() {
        for line in ["hunter2", "A=\"hunter2", "A B=hunter2", "A='x'hunter2", "=hunter2", "A=“hunter2”"] {
            let error = parse(format!("OK=1\r\n{line}\r\n").as_bytes()).unwrap_err();
            assert!(error.starts_with("line 2 ") && !error.contains("hunter2"), "{error}");
        }
    }
}
