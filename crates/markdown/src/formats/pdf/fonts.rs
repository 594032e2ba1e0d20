//! The style of a font, and the characters that its glyphs show.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_interpret::font::{Glyph, OutlineFontData, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_syntax::object::{Dict, Name, ObjRef, Stream};
use hayro::hayro_syntax::page::Resources;
use hayro_font::{CharCode, FontCache, FontGlyph, GlyphId};
use skrifa::MetadataProvider;
use unicode_normalization::UnicodeNormalization;

use crate::formats::symbols::Font as SymbolFont;
use crate::text::mentions;

/// How deeply nested form objects are searched for fonts.
const MAX_FORM_DEPTH: usize = 4;

#[derive(Default)]
pub(super) struct Font {
    pub is_bold: bool,
    pub is_monospace: bool,
    /// TeX's large brackets and operators, which hang below their origin.
    pub is_hanging: bool,
    symbols: SymbolFont,
    /// The characters of an embedded font program by glyph, for a font that has no `ToUnicode` map.
    characters: OnceCell<HashMap<u32, char>>,
    /// The character and width for each character code and glyph. `hayro` looks both up by name for every use.
    cache: RefCell<HashMap<(u32, GlyphId), (char, f32)>>,
}

impl Font {
    fn named(name: &str) -> Font {
        let name = name.rsplit('+').next().unwrap_or_default();
        Font {
            is_bold: mentions(name, &["bold", "black", "heavy", "demi", "cmbx", "-medi"]),
            is_monospace: mentions(name, &["courier", "mono", "consol", "menlo", "cmtt", "nimbusmon"])
                && !mentions(name, &["monotype"]),
            is_hanging: mentions(name, &["cmex", "mathextension"]),
            symbols: SymbolFont::named(name.split([',', '-']).next().unwrap_or_default()),
            ..Font::default()
        }
    }

    /// Appends the text that a glyph shows. Returns its width, and whether the file says which text that is.
    ///
    /// Several fonts may share one program and differ in their widths, so the first glyph of a run checks the cache.
    pub fn read(&self, glyph: &Glyph, starts_run: bool, out: &mut String) -> (f32, bool) {
        let outline = match glyph {
            Glyph::Outline(outline) => outline,
            Glyph::Type3(type3) => return (type3.advance_width().unwrap_or(0.0), self.push_text(glyph, out)),
        };
        let (key, mut cache) = ((outline.char_code(), outline.glyph_id()), self.cache.borrow_mut());
        let width = || outline.advance_width().unwrap_or(0.0);
        match cache.get(&key) {
            Some(&(c, cached)) if !starts_run || cached == width() => {
                out.push(c);
                return (cached, true);
            }
            Some(_) => cache.clear(),
            None => {}
        }
        let (start, width) = (out.len(), width());
        let is_mapped = self.push_text(glyph, out);
        if let Ok(c) = out[start..].parse()
            && is_mapped
            && key.1 != GlyphId::NOTDEF
        {
            cache.insert(key, (c, width));
        }
        (width, is_mapped)
    }

    fn push_text(&self, glyph: &Glyph, out: &mut String) -> bool {
        let code = char::from_u32(glyph.char_code());
        let named = match glyph.as_unicode() {
            Some(BfString::String(text)) => {
                text.chars().for_each(|c| push_normalized(c, out));
                return true;
            }
            Some(BfString::Char(c)) => Some(c).filter(|&c| c != '\u{FFFD}' && (!c.is_control() || c.is_whitespace())),
            None => None,
        };
        let shown = match (named.or_else(|| self.embedded_character(glyph)), self.symbols) {
            (Some(c), SymbolFont::Ordinary) => c,
            // These files name the glyph by its position in the font. Others name what it shows.
            (Some(c), _) if c.is_ascii_alphabetic() || c >= '\u{F000}' || Some(c) == code => self.symbols.character(c),
            (Some(c), _) => c,
            (None, SymbolFont::Ordinary) => {
                // The bitmap fonts of old TeX documents have no glyph names, but keep ASCII in its usual positions.
                out.push(
                    code.filter(|c| c.is_ascii_graphic() && matches!(glyph, Glyph::Type3(_))).unwrap_or('\u{FFFD}'),
                );
                return false;
            }
            (None, _) => code.filter(|&c| c <= '\u{FF}').map_or('\u{FFFD}', |c| self.symbols.character(c)),
        };
        push_normalized(shown, out);
        true
    }

    fn embedded_character(&self, glyph: &Glyph) -> Option<char> {
        let Glyph::Outline(glyph) = glyph else { return None };
        let characters = self.characters.get_or_init(|| character_map(glyph).unwrap_or_default());
        characters
            .get(&glyph.glyph_id().to_u32())
            .copied()
            .or_else(|| glyph.outline().is_empty().then_some(' ').filter(|_| !characters.is_empty()))
    }
}

fn character_map(glyph: &OutlineGlyph) -> Option<HashMap<u32, char>> {
    let data = glyph.font_data()?.data;
    let map = skrifa::FontRef::new((*data).as_ref()).ok()?.charmap();
    let mut characters = HashMap::default();
    for (code, glyph) in map.mappings().take(1 << 16).filter(|(_, glyph)| !map.is_symbol() && glyph.to_u32() != 0) {
        characters.entry(glyph.to_u32()).or_insert(char::from_u32(code)?);
    }
    Some(characters)
}

/// Replaces ligatures, Arabic presentation forms and Kangxi radicals with the characters that people search for.
fn push_normalized(c: char, out: &mut String) {
    match c {
        '\u{2F00}'..='\u{2FDF}' | '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' => {
            out.extend([c].into_iter().nfkc())
        }
        _ => out.push(c),
    }
}

/// The fonts of one document.
#[derive(Default)]
pub(super) struct Fonts<'a> {
    /// By the hash of the font program and the name. Fonts that are not embedded share a substitute program.
    named: HashMap<(u128, String), Rc<Font>>,
    /// The fonts whose names `hayro` does not report, by the hash of their program.
    by_program: HashMap<u128, Rc<Font>>,
    type3: Rc<Font>,
    loader: FontCache<'a>,
    searched: HashSet<ObjRef>,
}

impl<'a> Fonts<'a> {
    /// The font of a glyph that was drawn on a page with these resources.
    pub fn of(&mut self, glyph: &Glyph, resources: &Resources<'a>, settings: &InterpreterSettings) -> Rc<Font> {
        let Glyph::Outline(glyph) = glyph else { return Rc::clone(&self.type3) };
        if let Some(OutlineFontData { cache_key, postscript_name: Some(name), .. }) = glyph.font_data() {
            return Rc::clone(
                self.named.entry((cache_key, name)).or_insert_with_key(|(_, name)| Rc::new(Font::named(name))),
            );
        }
        let key = glyph.identifier().font_key();
        if !self.by_program.contains_key(&key) {
            self.search(resources, settings, 0);
        }
        Rc::clone(self.by_program.entry(key).or_default())
    }

    /// `hayro` reports the names of embedded TrueType and composite fonts only. This finds the names of the others.
    fn search(&mut self, resources: &Resources<'a>, settings: &InterpreterSettings, depth: usize) {
        for key in resources.fonts.keys() {
            let is_new = resources.fonts.get_ref(&key).is_none_or(|id| self.searched.insert(id));
            let Some(font) = resources.fonts.get::<Dict>(&key).filter(|font| is_new && !is_named(font)) else {
                continue;
            };
            let loaded = self.loader.font(&font, &settings.font_resolver, &settings.cmap_resolver);
            if let Some(FontGlyph::Outline(glyph)) = loaded.map(|font| font.glyph(GlyphId::NOTDEF, CharCode::default()))
                && let Some(name) = font.get::<Name>("BaseFont")
            {
                let is_embedded = embeds(&font, "FontFile") || embeds(&font, "FontFile3");
                let mut font = Font::named(name.as_str());
                // A missing dingbat font shares its substitute with the text fonts, which must not be remapped.
                if font.symbols != SymbolFont::Symbol && !is_embedded {
                    font.symbols = SymbolFont::Ordinary;
                }
                self.by_program.entry(glyph.identifier().font_key()).or_insert(Rc::new(font));
            }
        }
        for key in resources.x_objects.keys().filter(|_| depth < MAX_FORM_DEPTH) {
            if resources.x_objects.get_ref(&key).is_some_and(|id| self.searched.insert(id))
                && let Some(inner) =
                    resources.x_objects.get::<Stream>(&key).and_then(|form| form.dict().get("Resources"))
            {
                self.search(&Resources::new(inner), settings, depth + 1);
            }
        }
    }
}

/// Whether the file has the font's program under this key of its descriptor.
fn embeds(font: &Dict, key: &str) -> bool {
    font.get::<Dict>("FontDescriptor").is_some_and(|descriptor| descriptor.contains_key(key))
}

/// Whether `hayro` reports this font's name, so that it need not be loaded a second time.
fn is_named(font: &Dict) -> bool {
    font.contains_key("DescendantFonts") || embeds(font, "FontFile2")
}
