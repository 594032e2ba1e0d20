//! cookies.txt, as curl, wget, yt-dlp and browser extensions write it.

use hermes_fetch::Cookie;

use super::fields::{Contents, FORMATS, domain, expiry, flag};

const FIELDS: &str = "domain, subdomains, path, secure, expiry, name, value";

pub(super) fn read(text: &str) -> Result<Contents, String> {
    let mut contents = Contents::default();
    for (line, number) in text.lines().zip(1..) {
        let line = unquoted(line.trim_start());
        let line = line.trim_start();
        let (line, http_only) = line.strip_prefix("#HttpOnly_").map_or((line, false), |rest| (rest, true));
        if !line.is_empty() && !line.starts_with('#') {
            let cookie = cookie(line, http_only).map_err(|why| format!("line {number}: {why}"))?;
            contents.cookies.push((number, cookie));
        }
    }
    Ok(contents)
}

/// Removes the quotation marks that a spreadsheet puts around fields. A cookie's value may have quotation marks of its own,
/// so this is done only when the first field is quoted, which a domain never is.
fn unquoted(line: &str) -> String {
    if !line.starts_with('"') {
        return line.to_owned();
    }
    let unquote = |field: &str| match field.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => field.to_owned(),
    };
    let fields: Vec<String> = line.split('\t').map(unquote).collect();
    // A whole line in one cell has one pair of quotation marks, with the tabs inside it.
    if fields[0].starts_with('"') { unquote(line) } else { fields.join("\t") }
}

fn cookie(line: &str, http_only: bool) -> Result<Cookie, String> {
    let fields = fields(line);
    // An editor that trims lines removes the tab before an empty value.
    let [host, subdomains, path, secure, expires, name, ref value @ ..] = fields[..] else {
        return Err(format!("a cookie has 7 fields ({FIELDS}), and this has {}. Export {FORMATS}", fields.len()));
    };
    let not_a_flag =
        |which| format!("the {which} field is neither TRUE nor FALSE. The fields are: {FIELDS}. Export {FORMATS}");
    let subdomains = flag(subdomains).ok_or_else(|| not_a_flag("second"))?;
    let secure = flag(secure).ok_or_else(|| not_a_flag("fourth"))?;
    if value.iter().skip(1).any(|extra| !extra.is_empty()) {
        return Err(format!("a cookie has 7 fields ({FIELDS}), and this has {}", fields.len()));
    }
    let (domain, dotted) = domain(host);
    Ok(Cookie {
        name: name.to_owned(),
        value: value.first().copied().unwrap_or_default().into(),
        domain,
        // Exporters use either the flag or the leading dot, and none uses either for a host-only cookie.
        host_only: !subdomains && !dotted,
        path: path.to_owned(),
        secure,
        http_only,
        same_site: None,
        expires: expiry(expires)?,
    })
}

/// Pasting through a terminal or a chat turns the tabs into spaces. Only the value, which is last, may hold one.
fn fields(line: &str) -> Vec<&str> {
    if line.trim_end().contains('\t') {
        return line.split('\t').map(str::trim).collect();
    }
    let (mut fields, mut rest) = (Vec::new(), line.trim());
    while fields.len() < 6
        && let Some((field, more)) = rest.split_once(char::is_whitespace)
    {
        fields.push(field);
        rest = more.trim_start();
    }
    fields.push(rest);
    fields
}
