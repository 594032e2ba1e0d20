//! Compares our tokenizer with html5ever's on seeded random markup.

use std::cell::RefCell;
use std::fmt::Write;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as html5, BufferQueue, TagKind, TokenSink, TokenSinkResult};

use super::entities::{Context, decode};
use super::tokenizer::{Token, Tokenizer};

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

#[test]
fn tokens_match_html5ever() {
    let mut state = 1_u64;
    let mut pick = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        FRAGMENTS[(state >> 33) as usize % FRAGMENTS.len()]
    };
    for round in 0..20_000 {
        let html: String = (0..=round % 16).map(|_| pick()).collect();
        assert_eq!(ours(&html), theirs(&html), "{html:?}");
    }
}
