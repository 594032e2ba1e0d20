//! The elements that the converter tells apart.

macro_rules! tags {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Tag { Root, Text, Comment, Other, $($variant),* }

        impl Tag {
            pub(crate) fn from_name(name: &str) -> Tag {
                match name {
                    $($name => Tag::$variant,)*
                    _ => Tag::Other,
                }
            }
        }
    };
}

tags! {
    A "a" Address "address" Article "article" Aside "aside" Audio "audio" B "b" Base "base" Big "big"
    Blockquote "blockquote" Body "body" Br "br" Button "button" Canvas "canvas" Caption "caption" Center "center"
    Cite "cite" Code "code" Datalist "datalist" Dd "dd" Del "del" Details "details" Dialog "dialog" Div "div" Dl "dl"
    Dt "dt" Em "em" Fieldset "fieldset" Figcaption "figcaption" Figure "figure" Font "font" Footer "footer" Form "form"
    H1 "h1" H2 "h2" H3 "h3" H4 "h4" H5 "h5" H6 "h6" Head "head" Header "header" Hgroup "hgroup" Hr "hr" Html "html"
    I "i" Iframe "iframe" Img "img" Input "input" Ins "ins" Kbd "kbd" Label "label" Legend "legend" Li "li" Link "link"
    Listing "listing" Main "main" Math "math" Menu "menu" Meta "meta" Nav "nav" Nobr "nobr" Noembed "noembed"
    Noframes "noframes" Noscript "noscript" Ol "ol" Option "option" P "p" Picture "picture" Plaintext "plaintext"
    Pre "pre" Q "q" Rp "rp" Rt "rt" S "s" Samp "samp" Script "script" Section "section" Select "select" Slot "slot"
    Small "small" Source "source" Span "span" Strike "strike" Strong "strong" Style "style" Sub "sub" Summary "summary"
    Sup "sup" Svg "svg" Table "table" Tbody "tbody" Td "td" Template "template" Textarea "textarea" Tfoot "tfoot"
    Th "th" Thead "thead" Time "time" Title "title" Tr "tr" Tt "tt" U "u" Ul "ul" Video "video" Xmp "xmp"
}

impl Tag {
    pub(crate) fn is_element(self) -> bool {
        !matches!(self, Tag::Root | Tag::Text | Tag::Comment)
    }

    pub(crate) fn heading_level(self) -> Option<usize> {
        (Tag::H1 as usize..=Tag::H6 as usize).contains(&(self as usize)).then(|| self as usize - Tag::H1 as usize + 1)
    }

    pub(crate) fn is_preformatted(self) -> bool {
        matches!(self, Tag::Pre | Tag::Listing | Tag::Xmp | Tag::Plaintext)
    }

    /// Whether a browser's default style starts a new line for it.
    #[rustfmt::skip]
    pub(crate) fn is_block(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Address | Article | Aside | Blockquote | Body | Caption | Center | Dd | Details | Dialog | Div | Dl | Dt
                | Fieldset | Figcaption | Figure | Footer | Form | H1 | H2 | H3 | H4 | H5 | H6 | Header | Hgroup | Hr
                | Html | Legend | Li | Listing | Main | Menu | Nav | Ol | P | Plaintext | Pre | Section | Summary
                | Table | Tbody | Td | Tfoot | Th | Thead | Tr | Ul | Xmp
        )
    }

    /// Whether its children are never shown as text.
    #[rustfmt::skip]
    pub(crate) fn is_unrendered(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Audio | Canvas | Comment | Datalist | Iframe | Link | Meta | Noembed | Noframes | Rp | Script | Style
                | Svg | Template | Title | Video
        )
    }

    /// Whether it is seen, though its children are not text.
    pub(crate) fn is_embedded(self) -> bool {
        matches!(self, Tag::Audio | Tag::Canvas | Tag::Iframe | Tag::Svg | Tag::Video)
    }

    /// The elements that the parsing algorithm reopens after misnested markup.
    pub(super) fn is_formatting(self) -> bool {
        use Tag::*;
        matches!(self, A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U)
    }
}
