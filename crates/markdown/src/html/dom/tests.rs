//! Compares our tokenizer, and our handling of well-nested markup, with html5ever's on seeded random markup.

use std::cell::RefCell;
use std::fmt::Write;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as html5, BufferQueue, TagKind, TokenSink, TokenSinkResult};

use super::entities::{Context, decode};
use super::tokenizer::{Token, Tokenizer};
use super::{Dom, Syntax, Tag};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "<", ">", "</", "/", "/>", "<p", "<A ", "</p", "<script>", "</script>", "</SCRIPT ", "<script ", "<style>", "</style>", "<!--", "-->", "--!>",
    "-", "<!", "<?", "=", "\"", "'", " ", "\n", "b", "c=d", "港", "&", "&amp", "&notin;", "&noti", "&#x41", "&#150;", "&#", "&#xD800;", ";",
];

#[derive(Default)]
struct Reference(RefCell<String>);

impl TokenSink for Reference {
    type Handle = ();

    fn process_token(&self, token: html5::Token, _: u64) -> TokenSinkResult<()> {
        let mut out = self.0.borrow_mut();
        match token {
            html5::CharacterTokens(text) => out.push_str(&text),
            html5::TagToken(tag) if tag.kind == TagKind::StartTag => {
                let attributes: Vec<_> = tag.attrs.iter().map(|attr| (&*attr.name.local, &*attr.value)).collect();
                _ = write!(out, "[{} {attributes:?} {}]", &*tag.name, tag.self_closing);
                match &*tag.name {
                    "script" => return TokenSinkResult::RawData(RawKind::ScriptData),
                    "style" => return TokenSinkResult::RawData(RawKind::Rawtext),
                    _ => {}
                }
            }
            html5::TagToken(tag) if !matches!(&*tag.name, "script" | "style") => _ = write!(out, "[/{}]", &*tag.name),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

fn theirs(html: &str) -> String {
    let (tokenizer, input) = (html5::Tokenizer::new(Reference::default(), Default::default()), BufferQueue::default());
    input.push_back(html.into());
    _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}

fn ours(html: &str) -> String {
    let (mut tokenizer, mut out) = (Tokenizer::new(html, 0..html.len()), String::new());
    while let Some(token) = tokenizer.next_token() {
        match token {
            Token::Text(text) => out.push_str(&decode(text, Context::Text)),
            Token::Start { name, self_closing } => {
                let mut attributes = Vec::new();
                for (name, value) in &tokenizer.attributes {
                    let name = html[name.clone()].to_ascii_lowercase();
                    if attributes.iter().all(|(other, _)| *other != name) {
                        attributes.push((name, decode(&html[value.clone()], Context::Attribute)));
                    }
                }
                let name = name.to_ascii_lowercase();
                _ = write!(out, "[{name} {attributes:?} {self_closing}]");
                if name == "script" || name == "style" {
                    out.push_str(&html[tokenizer.raw_text(&name)]);
                }
            }
            Token::End(name) if !matches!(name.to_ascii_lowercase().as_str(), "script" | "style") => {
                _ = write!(out, "[/{}]", name.to_ascii_lowercase())
            }
            _ => {}
        }
    }
    out
}

/// Returns 20,000 texts of up to `max_length` of the fragments.
fn random_texts(fragments: &[&str], max_length: usize) -> impl Iterator<Item = String> {
    let mut state = 1_u64;
    let mut pick = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        fragments[(state >> 33) as usize % fragments.len()]
    };
    (0..20_000).map(move |round| (0..=round % max_length).map(|_| pick()).collect())
}

#[test]
fn tokens_match_html5ever() {
    for html in random_texts(FRAGMENTS, 16) {
        assert_eq!(ours(&html), theirs(&html), "{html:?}");
    }
}

#[test]
fn trees_match_those_of_html5evers_tree_builder() {
    #[rustfmt::skip]
    const TAGS: &[&str] = &[
        "<div>", "<div>", "<div id=a>", "</div>", "<p>", "</p>", "<ul>", "</ul>", "<li>", "</li>", "<dl>", "<dd>", "<dt>", "<h1>", "<h2>",
        "</h1>", "<section>", "</section>", "<a href=b>", "</a>", "<b>", "<b id=c>", "</b>", "<i>", "</i>", "<span>", "</span>", "<x-y>",
        "</x-y>", "<button>", "</button>", "<img>", "<br>", "<input>", "<hr>", "<svg>", "<svg/>", "</svg>", "<g>", "<svg><path/></svg>", "</g>",
        "<table>", "<td>", "</table>", "<select>", "<option>", "<form>", "</form>", "<pre>", "<template>", "</template>", "<noscript>",
        "</noscript>", "<script>d</script>", "</body>", "<!--e-->", "f", "g ", "&amp;", "\n",
    ];
    // The tree builder handles every tag of an XHTML page, which differs only in its self-closing tags and CDATA.
    let outline = |html: &str, syntax| {
        let (dom, mut out) = (Dom::parse(html, syntax).unwrap(), String::new());
        for node in 1..dom.len() {
            let depth = dom.ancestors(node).count();
            match dom.tag(node) {
                Tag::Text => dom.text(node).chars().for_each(|c| _ = write!(out, "{depth}{c:?}")),
                _ => _ = write!(out, "{depth}<{} {:?}>", dom.name(node), dom.attrs(node).collect::<Vec<_>>()),
            }
        }
        out
    };
    for html in random_texts(TAGS, 24).map(|html| format!("<div>{html}")) {
        assert_eq!(outline(&html, Syntax::Html), outline(&html, Syntax::Xhtml), "{html:?}");
    }
}
