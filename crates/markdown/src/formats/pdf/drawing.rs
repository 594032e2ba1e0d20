//! Records what a page draws, in painting order: its glyphs, filled shapes, images and lines.

use std::ops::Range;
use std::rc::Rc;

use hayro::hayro_interpret::font::{self, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::WritingMode;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, RenderContent, SoftMask, TransformExt, interpret, interpret_page,
};
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::object::{Dict, Object};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::kurbo::{self, Affine, BezPath, PathEl, PathSeg, Point, Shape as _};

use super::fonts::{Font, Fonts};
use super::geometry::{Rect, median, quantile};
use super::objects;

/// The most glyphs, and the most shapes of each kind, that are recorded for one page.
const MAX_ITEMS: usize = 200_000;
/// A filled rectangle up to this thick is a line.
const MAX_LINE_WIDTH: f32 = 3.2;
/// A longer `ActualText` is a description rather than the spelling of a few glyphs, and is ignored.
const MAX_ACTUAL_TEXT_BYTES: usize = 24;

pub(super) type Colour = [u8; 3];

#[derive(Default)]
pub(super) struct Drawing {
    pub bounds: Rect,
    /// The text of all glyphs.
    pub text: String,
    pub glyphs: Vec<Glyph>,
    pub shapes: Vec<Shape>,
    /// Horizontal and vertical lines, as thin rectangles.
    pub lines: Vec<Rect>,
    pub curves: Vec<Rect>,
    /// Some text was not recorded, because the page is damaged or has too much of it.
    pub is_incomplete: bool,
}

pub(super) struct Glyph {
    /// A range of [`Drawing::text`].
    pub text: Range<usize>,
    pub origin: (f32, f32),
    /// The unit vector along the baseline.
    pub direction: (f32, f32),
    pub advance: f32,
    pub size: f32,
    pub font: Rc<Font>,
    /// `None` for a gradient or a pattern.
    pub colour: Option<Colour>,
    /// How many shapes were painted before it.
    pub shapes_below: usize,
    /// Drawn with no ink, as the text layer of a scan is.
    pub is_invisible: bool,
    /// The file says which characters the glyph shows.
    pub is_mapped: bool,
    pub is_type3: bool,
    pub mcid: Option<i32>,
}

impl Glyph {
    /// The point at a share of the glyph's advance, and a multiple of its size above the baseline.
    pub fn point(&self, along: f32, up: f32) -> (f32, f32) {
        let ((x, y), (dx, dy)) = (self.origin, self.direction);
        let (along, up) = (along * self.advance, up * self.size);
        (x + dx * along + dy * up, y + dy * along - dx * up)
    }

    pub fn centre(&self) -> (f32, f32) {
        self.point(0.5, 0.3)
    }
}

/// A filled area or an image.
pub(super) struct Shape {
    pub rect: Rect,
    /// `None` for an image, a gradient or a pattern.
    pub colour: Option<Colour>,
    /// It fills all of `rect`, and nothing shows through it.
    pub is_opaque: bool,
    pub is_image: bool,
}

/// The caches that the pages of one document share.
#[derive(Default)]
pub(super) struct Interpreter<'a> {
    cache: InterpreterCache<'a>,
    settings: InterpreterSettings,
    fonts: Fonts<'a>,
}

impl<'a> Interpreter<'a> {
    pub fn draw(&mut self, page: &Page<'a>) -> Drawing {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::between((0.0, 0.0), (width, height));
        let mut context = Context::new(
            page.initial_transform(true).to_kurbo(),
            kurbo::Rect::new(0.0, 0.0, width.into(), height.into()),
            &self.cache,
            page.xref(),
            InterpreterSettings { render_content: RenderContent::ANNOTATIONS, ..self.settings.clone() },
        );
        let mut recorder = Recorder {
            drawing: Drawing { bounds, ..Drawing::default() },
            interpreter: self,
            resources: page.resources(),
            clips: Vec::new(),
            groups: Vec::new(),
            marks: Vec::new(),
        };
        // `hayro` would keep each page's decoded content until the file is closed, so it is decoded here instead.
        let mut content = Vec::new();
        for stream in objects::list(page.raw(), "Contents").into_iter().filter_map(Object::into_stream) {
            match stream.decoded_data() {
                Ok(data) => content.extend(data.iter().chain(b" ")),
                Err(_) => recorder.drawing.is_incomplete = true,
            }
        }
        interpret(TypedIter::new(&content), page.resources(), &mut context, &mut recorder);
        interpret_page(page, &mut context, &mut recorder);
        let mut drawing = recorder.drawing;
        resize_type3_glyphs(&mut drawing.glyphs);
        drawing
    }
}

/// A Type 3 font has its own unit, so its nominal size can be far from the size of its letters.
fn resize_type3_glyphs(glyphs: &mut [Glyph]) {
    let width = median(glyphs.iter().filter(|glyph| glyph.is_type3).map(|glyph| glyph.advance / glyph.size));
    if width > 0.0 && !(0.25..=1.2).contains(&width) {
        glyphs.iter_mut().filter(|glyph| glyph.is_type3).for_each(|glyph| glyph.size *= 2.0 * width);
    }
}

struct Recorder<'r, 'a> {
    drawing: Drawing,
    interpreter: &'r mut Interpreter<'a>,
    resources: &'r Resources<'a>,
    /// The bounds of each open clip, and whether it is exactly that rectangle.
    clips: Vec<(Rect, bool)>,
    /// The opacity of each open transparency group, and whether it paints normally, with no mask or blend mode.
    groups: Vec<(f32, bool)>,
    marks: Vec<MarkedContent>,
}

struct MarkedContent {
    mcid: Option<i32>,
    actual_text: Option<String>,
    first_glyph: usize,
}

pub(super) fn rect(rect: kurbo::Rect) -> Rect {
    Rect::between((rect.x0 as f32, rect.y0 as f32), (rect.x1 as f32, rect.y1 as f32))
}

fn is_straight(segment: PathSeg) -> bool {
    matches!(segment, PathSeg::Line(line) if (line.p0.x - line.p1.x).abs().min((line.p0.y - line.p1.y).abs()) < 0.8)
}

fn is_rectangle(path: &[PathEl]) -> bool {
    path.len() <= 7
        && path.area().abs() >= 0.98 * path.bounding_box().area()
        && path.path_segments(0.1).all(is_straight)
}

impl Recorder<'_, '_> {
    fn clip(&self) -> (Rect, bool) {
        self.clips.last().copied().unwrap_or((self.drawing.bounds, true))
    }

    fn group(&self) -> (f32, bool) {
        self.groups.last().copied().unwrap_or((1.0, true))
    }

    /// The colour and opacity of a paint.
    fn paint(&self, props: &DrawProps) -> (Option<Colour>, f32) {
        let Paint::Color(colour) = &props.paint else { return (None, self.group().0) };
        let [red, green, blue, alpha] = colour.to_rgba().to_rgba8();
        (Some([red, green, blue]), self.group().0 * f32::from(alpha) / 255.0)
    }

    fn push_shape(&mut self, bounds: Rect, colour: Option<Colour>, is_opaque: bool, is_image: bool) {
        let ((clip, is_exact), (opacity, is_normal)) = (self.clip(), self.group());
        let rect = bounds.intersection(clip);
        if rect.area() > 0.0 && self.drawing.shapes.len() < MAX_ITEMS {
            let is_opaque = is_opaque && is_exact && is_normal && opacity > 0.97;
            self.drawing.shapes.push(Shape { rect, colour, is_opaque, is_image });
        }
    }

    fn push_outline(&mut self, bounds: Rect, is_line: bool) {
        let visible = bounds.intersection(self.clip().0);
        let list = if is_line { &mut self.drawing.lines } else { &mut self.drawing.curves };
        if visible.width() >= 0.0 && visible.height() >= 0.0 && list.len() < MAX_ITEMS {
            list.push(if is_line { visible } else { bounds });
        }
    }

    fn fill(&mut self, path: &BezPath, colour: Option<Colour>, is_opaque: bool) {
        let parts: Vec<&[PathEl]> = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))).collect();
        // One part inside another is usually a hole, as in a frame, so such a path is not known to cover anything.
        let is_opaque = is_opaque && parts.iter().filter(|part| part.len() > 1).count() == 1;
        for part in parts.into_iter().filter(|part| part.len() > 1) {
            let bounds = rect(part.bounding_box());
            if bounds.width().min(bounds.height()) <= MAX_LINE_WIDTH {
                self.push_outline(bounds, part.len() <= 8 || bounds.width().max(bounds.height()) > 15.0);
                continue;
            }
            let is_rectangle = is_rectangle(part);
            self.push_shape(bounds, colour, is_opaque && is_rectangle, false);
            if !part.path_segments(0.1).all(is_straight) {
                self.push_outline(bounds, false);
            }
        }
    }

    fn stroke(&mut self, path: &BezPath, colour: Option<Colour>, width: f64) {
        for segment in path.segments() {
            let bounds = kurbo::Shape::bounding_box(&segment);
            self.push_outline(rect(bounds), is_straight(segment));
            // A thick stroke can be the background of text.
            if width > MAX_LINE_WIDTH.into() {
                self.push_shape(rect(bounds.inflate(width / 2.0, width / 2.0)), colour, false, false);
            }
        }
    }
}

impl<'a> Device<'a> for Recorder<'_, 'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        if self.drawing.glyphs.len() > MAX_ITEMS {
            self.drawing.is_incomplete = true;
            return;
        }
        let Interpreter { fonts, settings, .. } = self.interpreter;
        let font = fonts.of(first, self.resources, settings);
        let (colour, opacity) = self.paint(&props);
        let mcid = self.marks.last().and_then(|mark| mark.mcid);
        let (clip, start) = (self.clip().0, self.drawing.glyphs.len());
        // Glyph space has 1,000 units to the em. Substitute fonts are stretched, so only the height is the font size.
        let [a, b, c, d, ..] = (props.transform * first.transform()).as_coeffs().map(|value| value as f32);
        let size = 1000.0 * (a * d - b * c).abs() / a.hypot(b);
        if !size.is_normal() {
            return;
        }
        // A substitute for a missing font stretches each glyph differently, which is not part of its advance.
        let width_scale = |glyph: &PositionedGlyph| glyph.transform().determinant().abs();
        let is_stretched =
            run.glyphs().iter().any(|glyph| (width_scale(glyph) / width_scale(first) - 1.0).abs() > 0.04);
        for positioned in run.glyphs().iter().take(MAX_ITEMS) {
            let [a, b, _, _, x, y] = (props.transform * positioned.transform()).as_coeffs().map(|value| value as f32);
            let scale = (a * a + b * b).sqrt();
            let text_start = self.drawing.text.len();
            let (width, is_mapped) = font.read(positioned, std::ptr::eq(positioned, first), &mut self.drawing.text);
            let mut glyph = Glyph {
                text: text_start..self.drawing.text.len(),
                origin: (x, y),
                direction: (a / scale, b / scale),
                advance: width.abs() * if is_stretched { size / 1000.0 } else { scale },
                size,
                font: Rc::clone(&font),
                colour,
                shapes_below: self.drawing.shapes.len(),
                is_invisible: matches!(mode, DrawMode::Invisible) || opacity < 0.03,
                is_mapped,
                is_type3: matches!(**positioned, font::Glyph::Type3(_)),
                mcid,
            };
            if run.writing_mode() == WritingMode::Vertical {
                glyph.advance = size;
                (glyph.origin, glyph.direction) = (glyph.point(0.2, 0.88), (-b / scale, a / scale));
            } else if font.is_hanging {
                glyph.origin = glyph.point(0.0, -0.8);
            }
            if [0.0, 0.3, 0.6].into_iter().any(|up| clip.contains(glyph.point(0.5, up))) {
                self.drawing.glyphs.push(glyph);
            }
        }
        let Drawing { glyphs, text, .. } = &mut self.drawing;
        fit_advances(&mut glyphs[start..], text);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let (colour, opacity) = self.paint(&props);
        if opacity < 0.03 {
            return;
        }
        let path = props.transform * path;
        if matches!(mode, DrawMode::Fill(_) | DrawMode::FillAndStroke(..)) {
            let is_normal = props.soft_mask.is_none() && props.blend_mode == BlendMode::Normal;
            self.fill(&path, colour, is_normal && colour.is_some() && opacity > 0.97);
        }
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            self.stroke(&path, colour, f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt());
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = kurbo::Rect::from_points(Point::ORIGIN, (f64::from(image.width()), f64::from(image.height())));
        let has_mask = |entries: &Dict| ["SMask", "Mask", "SMaskInData"].iter().any(|key| entries.contains_key(key));
        let is_opaque = matches!(&image, Image::Raster(image) if !has_mask(image.stream().dict()))
            && is_rectangle((props.transform * pixels.to_path(0.1)).elements());
        self.push_shape(rect(Affine::transform_rect_bbox(props.transform, pixels)), None, is_opaque, true);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let (bounds, is_rectangle) = (rect(clip.path.bounding_box()), is_rectangle(clip.path.elements()));
        if !is_rectangle {
            // Text that is used as a clip, to be filled with a gradient or an image, arrives as invisible text.
            let is_outline = |glyph: &&mut Glyph| {
                glyph.is_invisible && bounds.contains(glyph.centre()) && bounds.height() < 8.0 * glyph.size
            };
            for glyph in self.drawing.glyphs.iter_mut().rev().take_while(is_outline) {
                (glyph.is_invisible, glyph.colour) = (false, None);
            }
        }
        let (outer, is_exact) = self.clip();
        self.clips.push((bounds.intersection(outer), is_exact && is_rectangle));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        let (outer, is_normal) = self.group();
        self.groups.push((outer * opacity, is_normal && mask.is_none() && blend == BlendMode::Normal));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let actual_text = properties.and_then(|properties| objects::text(properties, "ActualText"));
        self.marks.push(MarkedContent {
            mcid: properties
                .and_then(|properties| properties.get("MCID"))
                .or(self.marks.last().and_then(|mark| mark.mcid)),
            actual_text: actual_text.filter(|text| !text.trim().is_empty() && text.len() <= MAX_ACTUAL_TEXT_BYTES),
            first_glyph: self.drawing.glyphs.len(),
        });
    }

    fn end_marked_content(&mut self) {
        let Some(MarkedContent { actual_text: Some(actual), first_glyph, .. }) = self.marks.pop() else { return };
        let Drawing { glyphs, text, .. } = &mut self.drawing;
        let start = text.len();
        text.push_str(&actual);
        for (index, glyph) in glyphs[first_glyph..].iter_mut().enumerate() {
            (glyph.text, glyph.is_mapped) = (if index == 0 { start..text.len() } else { 0..0 }, true);
        }
    }
}

/// Widens the glyphs of a letter-spaced run, so that the gaps between its letters do not look like spaces.
fn fit_advances(run: &mut [Glyph], text: &str) {
    let gap = |pair: &[Glyph]| {
        let (end, next) = (pair[0].point(1.0, 0.0), pair[1].origin);
        (next.0 - end.0) * pair[0].direction.0 + (next.1 - end.1) * pair[0].direction.1
    };
    let has_letters = || run.iter().any(|glyph| text[glyph.text.clone()].starts_with(char::is_alphanumeric));
    if run.len() < 3 || gap(run) < 0.05 * run[0].size {
        return;
    }
    let spacing = quantile(run.windows(2).map(gap), 0.25);
    if (0.0..0.4 * run[0].size).contains(&spacing) && has_letters() {
        let last = run.len() - 1;
        run[..last].iter_mut().for_each(|glyph| glyph.advance += spacing);
    }
}
