//! The text of one block, gathered as runs and written as Markdown when the block ends.
//!
//! Whether `**` works depends on the characters at both of its sides, so nothing can be written until they are known.
//! Where it would not work, as in `**注意：**中午`, the HTML tag is used.

use bitflags::bitflags;

use super::escape::{Context, MARKUP, Place, longest_backticks, push_escaped};
use crate::text::{is_invisible, is_private_use};

const SEPARATOR: char = '·';

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Marks: u8 {
        const STRUCK = 1;
        const STRONG = 1 << 1;
        const EMPHASIS = 1 << 2;
        const SUPERSCRIPT = 1 << 3;
        const SUBSCRIPT = 1 << 4;
        const LINK = 1 << 5;
        const CODE = 1 << 6;
        /// Already Markdown: an image, a formula or a footnote reference.
        const VERBATIM = 1 << 7;

        const SHIFTED = Self::SUPERSCRIPT.bits() | Self::SUBSCRIPT.bits();
        const DELIMITED = Self::STRUCK.bits() | Self::STRONG.bits() | Self::EMPHASIS.bits();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Format {
    pub(super) marks: Marks,
    /// With `LINK`, an index into the page's destinations.
    pub(super) link: usize,
}

impl Format {
    fn shared_with(self, other: Format) -> Format {
        let mut marks = self.marks & other.marks;
        marks.set(Marks::LINK, marks.contains(Marks::LINK) && self.link == other.link);
        Format { marks, link: if marks.contains(Marks::LINK) { self.link } else { 0 } }
    }
}

struct Run {
    start: usize,
    format: Format,
}

#[derive(Clone, Copy)]
enum Piece {
    /// An index into the runs.
    Run(usize),
    Open {
        mark: Marks,
        as_html: bool,
    },
    Close {
        mark: Marks,
        as_html: bool,
        link: usize,
    },
}

#[derive(Default)]
pub(super) struct Inline {
    text: String,
    runs: Vec<Run>,
    /// A space, a line break or a [`SEPARATOR`], written only if more text follows.
    gap: Option<(char, Format)>,
    pieces: Vec<Piece>,
    pushed_bytes: usize,
}

impl Inline {
    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The text so far, if the next character would touch it.
    pub(super) fn touching(&self) -> Option<&str> {
        (self.gap.is_none() && !self.is_empty()).then_some(&self.text)
    }

    pub(super) fn latest_marks(&self) -> Marks {
        self.runs.last().map_or(Marks::empty(), |run| run.format.marks)
    }

    /// How much text has been pushed, over all blocks so far.
    pub(super) fn pushed_bytes(&self) -> usize {
        self.pushed_bytes
    }

    /// Whether the latest words, as opposed to an image, belong to this link.
    pub(super) fn ends_in_link(&self, link: usize) -> bool {
        let is_words = |marks: Marks| marks & (Marks::LINK | Marks::VERBATIM) == Marks::LINK;
        self.runs.last().is_some_and(|run| run.format.link == link && is_words(run.format.marks))
    }

    pub(super) fn ends_line(&self) -> bool {
        matches!(self.gap, Some(('\n', _)))
    }

    pub(super) fn space(&mut self, format: Format) {
        self.gap.get_or_insert((' ', format));
    }

    pub(super) fn line_break(&mut self, format: Format) {
        self.gap = Some(('\n', Format { marks: format.marks - Marks::CODE, ..format }));
    }

    /// Separates two blocks that are joined on one line.
    pub(super) fn separator(&mut self) {
        self.gap = Some((SEPARATOR, Format::default()));
    }

    pub(super) fn push_text(&mut self, mut text: &str, format: Format) {
        let is_plain = |byte: u8| byte.is_ascii_graphic();
        while !text.is_empty() {
            let bytes = text.as_bytes();
            let mut end = 0;
            while let Some(&byte) = bytes.get(end) {
                end += match byte {
                    _ if is_plain(byte) => 1,
                    b' ' if end > 0 && bytes.get(end + 1).copied().is_some_and(is_plain) => 2,
                    ..0x80 => break,
                    _ => match text[end..].chars().next() {
                        Some(c) if !c.is_whitespace() && !is_invisible(c) && !is_private_use(c) => c.len_utf8(),
                        _ => break,
                    },
                };
            }
            if end > 0 {
                self.push_exact(&text[..end], format);
            }
            let mut rest = text[end..].chars();
            text = match rest.next() {
                Some(c) if c.is_whitespace() => {
                    self.space(format);
                    rest.as_str().trim_ascii_start()
                }
                _ => rest.as_str(),
            };
        }
    }

    pub(super) fn push_verbatim(&mut self, markdown: &str, format: Format) {
        self.push_exact(markdown, Format { marks: (format.marks - Marks::CODE) | Marks::VERBATIM, ..format });
    }

    /// Pushes text with its spaces as they are. It must be one line.
    pub(super) fn push_exact(&mut self, text: &str, format: Format) {
        if let Some((gap, own)) = self.gap.take()
            && let Some(last) = self.runs.last()
        {
            // A gap stays outside any mark that begins or ends beside it.
            self.start_run(own.shared_with(last.format).shared_with(format));
            if gap == SEPARATOR { self.text.extend([' ', gap, ' ']) } else { self.text.push(gap) }
        }
        self.start_run(format);
        self.text.push_str(text);
        self.pushed_bytes += text.len();
    }

    fn start_run(&mut self, format: Format) {
        if self.runs.last().is_none_or(|last| last.format != format) {
            self.runs.push(Run { start: self.text.len(), format });
        }
    }

    fn run_text(&self, run: usize) -> &str {
        &self.text[self.runs[run].start..self.runs.get(run + 1).map_or(self.text.len(), |next| next.start)]
    }

    /// Appends the Markdown to `out`, and clears the text. Stops early once `out` is past `max_bytes`.
    pub(super) fn finish(&mut self, out: &mut String, place: Place, links: &[String], max_bytes: usize) {
        self.nest();
        self.choose_delimiters();
        let has_tildes =
            memchr::memchr_iter(b'~', self.text.as_bytes()).skip(1).any(|at| !self.text[..at].ends_with(' '))
                || self.runs.iter().any(|run| run.format.marks.contains(Marks::STRUCK));
        for (index, &piece) in self.pieces.iter().enumerate() {
            match piece {
                _ if out.len() > max_bytes => break,
                Piece::Open { mark, as_html } => out.push_str(delimiters(mark, as_html).0),
                Piece::Close { mark: Marks::LINK, link, .. } => out.extend(["](", &links[link], ")"]),
                Piece::Close { mark, as_html, .. } => out.push_str(delimiters(mark, as_html).1),
                Piece::Run(run) => {
                    let (text, marks) = (self.run_text(run), self.runs[run].format.marks);
                    let before = if index == 0 {
                        '\n'
                    } else if out.ends_with(']') {
                        ']'
                    } else {
                        MARKUP
                    };
                    let after = match self.pieces.get(index + 1) {
                        None => '\n',
                        Some(Piece::Open { mark: Marks::LINK, .. }) => '[',
                        Some(&Piece::Run(next)) if self.run_text(next).starts_with('[') => '[',
                        Some(_) => MARKUP,
                    };
                    let context =
                        Context { place, before, after, in_brackets: marks.contains(Marks::LINK), has_tildes };
                    if marks.contains(Marks::CODE) {
                        push_code(out, text, context);
                    } else if marks.contains(Marks::VERBATIM) {
                        out.push_str(text);
                    } else {
                        push_escaped(out, text, context);
                    }
                }
            }
        }
        self.text.clear();
        self.runs.clear();
        self.gap = None;
    }

    /// Turns the runs' sets of marks into properly nested openings and closings.
    fn nest(&mut self) {
        self.pieces.clear();
        let mut open: Vec<Marks> = Vec::new();
        let mut current = Format::default();
        for index in 0..=self.runs.len() {
            let format = self.runs.get(index).map(|run| run.format).unwrap_or_default();
            let staying = current.shared_with(format).marks;
            let kept = open.iter().take_while(|&&mark| staying.contains(mark)).count();
            let closed = open.drain(kept..).rev();
            self.pieces.extend(closed.map(|mark| Piece::Close { mark, as_html: false, link: current.link }));
            let wanted = open.iter().fold(format.marks - Marks::CODE - Marks::VERBATIM, |rest, &mark| rest - mark);
            open.extend(wanted.iter());
            // The mark that lasts longest goes outside.
            let lasting = |mark: Marks| {
                let later = self.runs[index..].iter().take(8);
                later.take_while(|run| run.format.shared_with(format).marks.contains(mark)).count()
            };
            open[kept..].sort_by_key(|&mark| std::cmp::Reverse(lasting(mark)));
            self.pieces.extend(open[kept..].iter().map(|&mark| Piece::Open { mark, as_html: false }));
            self.pieces.extend((index < self.runs.len()).then_some(Piece::Run(index)));
            current = format;
        }
    }

    /// Applies CommonMark's flanking rules, and chooses HTML where its versions disagree.
    fn choose_delimiters(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for close in 0..self.pieces.len() {
            match self.pieces[close] {
                Piece::Open { mark, .. } if Marks::DELIMITED.contains(mark) => open.push(close),
                Piece::Close { mark, link, .. } if Marks::DELIMITED.contains(mark) => {
                    let Some(start) = open.pop() else { continue };
                    let is_nested = !open.is_empty();
                    let before = start.checked_sub(1).and_then(|index| self.pieces.get(index));
                    let after = self.pieces.get(close + 1);
                    let opens = match before {
                        Some(Piece::Close { mark, .. }) if Marks::DELIMITED.contains(*mark) => false,
                        Some(Piece::Open { mark, .. }) if Marks::DELIMITED.contains(*mark) => true,
                        _ => flanks(self.edge(before, true), self.edge(self.pieces.get(start + 1), false), is_nested),
                    };
                    let closes = match after {
                        Some(Piece::Close { mark, .. }) if Marks::DELIMITED.contains(*mark) => true,
                        _ => flanks(self.edge(after, false), self.edge(self.pieces.get(close - 1), true), is_nested),
                    };
                    let as_html = !(opens && closes);
                    self.pieces[start] = Piece::Open { mark, as_html };
                    self.pieces[close] = Piece::Close { mark, as_html, link };
                }
                _ => {}
            }
        }
    }

    fn edge(&self, piece: Option<&Piece>, last: bool) -> char {
        match piece {
            None => ' ',
            Some(&Piece::Run(run)) if !self.runs[run].format.marks.contains(Marks::CODE) => {
                let mut chars = self.run_text(run).chars();
                // In a table a line break is written as a tag.
                if last { chars.next_back() } else { chars.next() }.filter(|&c| c != '\n').unwrap_or('<')
            }
            Some(_) => '<',
        }
    }
}

/// A nested delimiter must only open or only close, or it could pair with the one around it.
fn flanks(outer: char, inner: char, is_nested: bool) -> bool {
    let is_punctuation = outer.is_ascii_punctuation() || "，。、；：？！（）《》【】「」“”‘’—–…".contains(outer);
    match (is_punctuation, inner.is_alphanumeric()) {
        // cmark-gfm looks past a tilde, even an escaped one.
        _ if inner == ' ' || outer == '~' => false,
        _ if outer == ' ' => true,
        (true, true) => true,
        (true, false) | (false, true) => !is_nested,
        (false, false) => false,
    }
}

fn delimiters(mark: Marks, as_html: bool) -> (&'static str, &'static str) {
    match (mark, as_html) {
        (Marks::STRONG, false) => ("**", "**"),
        (Marks::STRONG, true) => ("<strong>", "</strong>"),
        (Marks::EMPHASIS, false) => ("*", "*"),
        (Marks::EMPHASIS, true) => ("<em>", "</em>"),
        (Marks::STRUCK, false) => ("~~", "~~"),
        (Marks::STRUCK, true) => ("<del>", "</del>"),
        (Marks::SUPERSCRIPT, _) => ("<sup>", "</sup>"),
        (Marks::SUBSCRIPT, _) => ("<sub>", "</sub>"),
        _ => ("[", "]"),
    }
}

fn push_code(out: &mut String, code: &str, context: Context) {
    let backticks = longest_backticks(code);
    // No code span can hold these: a link definition's start, a backslash before a cell's pipe, a very long fence.
    if code.contains("]:") && context.in_brackets
        || code.contains("\\|") && context.place == Place::Cell
        || backticks > 32
    {
        out.push_str("<code>");
        push_escaped(out, code, Context { before: MARKUP, after: MARKUP, ..context });
        return out.push_str("</code>");
    }
    let fence = "`".repeat(backticks + 1);
    let padding = if code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    let code = if context.place == Place::Cell { &code.replace('|', "\\|") } else { code };
    out.extend([&fence, padding, code, padding, &fence]);
}
