//! Terminal output. Control characters are replaced, because pages and file names can contain escape sequences.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Writes data to standard output. Control characters are replaced only if it is a terminal.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { sanitize(text) } else { text.into() };
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Writes a line to standard error. A write error is ignored, because there is nowhere to report it.
pub fn note(line: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", sanitize(line.as_ref()));
}

/// Prints a table. If there are no rows, writes `when_empty` to standard error instead.
pub fn print_table<const N: usize>(headings: [&str; N], rows: &[[String; N]], when_empty: &str) -> io::Result<()> {
    if rows.is_empty() {
        note(when_empty);
        return Ok(());
    }
    let headings = headings.map(str::to_owned);
    let all = || std::iter::once(&headings).chain(rows);
    let widths: [usize; N] = std::array::from_fn(|n| all().map(|row| row[n].chars().count()).max().unwrap_or(0));
    let mut text = String::new();
    for row in all() {
        let cell = |(cell, width): (&String, usize)| format!("{:width$}  ", cell.replace(char::is_control, " "));
        text.push_str(row.iter().zip(widths).map(cell).collect::<String>().trim_end());
        text.push('\n');
    }
    print(&text)
}

/// Returns a progress bar for `count` inputs, or a spinner for one. It is drawn only on a terminal and cleared on drop.
pub fn progress(count: usize, message: &'static str) -> ProgressBar {
    let template = if count > 1 { "{msg} {wide_bar} {pos}/{len} {elapsed}" } else { "{spinner} {msg} {elapsed}" };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar =
        ProgressBar::new(count as u64).with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

fn sanitize(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if text.contains(is_unsafe) {
        text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_do_not_reach_the_terminal() {
        assert_eq!(super::sanitize("a\x1b]0;x\x07\u{9b}2J\r\n\tb"), "a\u{fffd}]0;x\u{fffd}\u{fffd}2J\n\tb");
    }
}
