//! Reads the tables whose cells are enclosed by rules.
//!
//! A grid whose cells hold several rows or columns of values is left to [`super::aligned`].

use std::ops::Range;

use super::grid::{self, Area, Grid};
use super::row::Row;
use crate::formats::pdf::block::{Cell, MAX_HEADER_ROWS, Table, holds_values};
use crate::formats::pdf::geometry::Rect;
use crate::formats::pdf::lines::{Line, Text, lines};
use crate::formats::pdf::page::{Page, Word};
use crate::formats::pdf::segments::{is_prose, is_value, is_year, segments};

/// A grid with a longer cell than this, in words, is the layout of the page.
const MAX_CELL_WORDS: usize = 400;
const MAX_GRIDS: usize = 100;

#[derive(Default)]
pub(in crate::formats::pdf) struct Grids {
    pub tables: Vec<(Rect, Table)>,
    /// The grids that are charts or diagrams.
    pub figures: Vec<Rect>,
}

struct FilledCell<'a> {
    area: Area,
    lines: Vec<Line<'a>>,
}

/// Finds the ruled tables, and removes their words from `words`.
pub(in crate::formats::pdf) fn take_tables(words: &mut Vec<&Word>, page: &Page) -> Grids {
    let mut found = Grids::default();
    for mut grid in grid::find(&page.rules).into_iter().rev().take(MAX_GRIDS).rev() {
        let rect = grid.rect();
        let inside: Vec<&Word> = words.iter().copied().filter(|word| rect.contains(word.rect.centre())).collect();
        if inside.is_empty() {
            continue;
        }
        add_implied_walls(&mut grid, &inside, page);
        let mut cells = filled_cells(&grid, &inside);
        if is_figure(&grid, &cells, page) {
            found.figures.push(rect);
            continue;
        }
        remove_captions(&mut cells);
        let rows =
            cells.iter().map(|cell| cell.area.rows.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let Some(rows) = rows else { continue };
        let rect = Rect { top: grid.ys[rows.start], bottom: grid.ys[rows.end], ..rect };
        let is_complete = !has_unruled_values(&cells, page) && !continues_outside(rect, &cells, words, page);
        if let Some(table) = table(&cells).filter(|_| is_complete) {
            words.retain(|word| !rect.contains(word.rect.centre()));
            found.tables.push((rect, table));
        }
    }
    found
}

/// Adds the walls that a table leaves out where its text clearly keeps to the grid, as when only its header is boxed.
fn add_implied_walls(grid: &mut Grid, words: &[&Word], page: &Page) {
    let mut bands = vec![Vec::new(); grid.height()];
    words.iter().for_each(|&word| bands[grid.row_at(word.rect.centre().1)].push(word));
    let mut has_value = vec![vec![None; grid.width()]; grid.height()];
    let last_walls: Vec<usize> =
        (0..grid.width()).map(|column| grid.left_walls.iter().rposition(|row| row[column]).unwrap_or(0)).collect();
    for (row, band) in bands.into_iter().enumerate() {
        let pieces: Vec<Line> = lines(band).iter().flat_map(|line| segments(line, &page.rules)).collect();
        let spans: Vec<(usize, usize)> = pieces
            .iter()
            .map(|piece| (grid.column_at(piece.rect.left + 1.0), grid.column_at(piece.rect.right - 1.0)))
            .collect();
        for (piece, &(column, _)) in pieces.iter().zip(&spans) {
            let slot = &mut has_value[row][column];
            *slot = Some(slot.is_none() && is_value(&piece.plain()));
        }
        for run in open_runs(&grid.left_walls[row]) {
            let inside = || spans.iter().filter(|(first, _)| run.contains(first));
            let filled = has_value[row][run.clone()].iter().flatten().count();
            let is_below_walls = row > 0 && last_walls[run.start + 1..run.end].iter().all(|&last| last < row);
            let has_number = has_value[row][run.clone()].contains(&Some(true));
            if inside().all(|(first, last)| first >= last) && (filled > 1 || is_below_walls && has_number) {
                grid.left_walls[row][run].fill(true);
            }
        }
    }
    for column in 0..grid.width() {
        let walls: Vec<bool> = grid.top_walls.iter().map(|row| row[column]).collect();
        for run in open_runs(&walls) {
            let slots = || has_value[run.clone()].iter().map(|row| row[column]);
            let is_list = run.len() >= 4 && 10 * slots().flatten().count() >= 8 * run.len();
            if is_list || slots().filter(|&slot| slot == Some(true)).count() > 1 {
                grid.top_walls[run].iter_mut().for_each(|row| row[column] = true);
            }
        }
    }
}

/// The runs of two or more slots that have no wall between them.
fn open_runs(walls: &[bool]) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = walls.chunk_by(|_, wall| !wall).map(|run| {
        start += run.len();
        start - run.len()..start
    });
    runs.filter(|run| run.len() > 1).collect()
}

fn filled_cells<'a>(grid: &Grid, words: &[&'a Word]) -> Vec<FilledCell<'a>> {
    let (areas, owners) = grid.cells();
    let mut contents = vec![Vec::new(); areas.len()];
    for &word in words {
        let (x, y) = word.rect.centre();
        contents[owners[grid.row_at(y)][grid.column_at(x)]].push(word);
    }
    let filled = areas.into_iter().zip(contents).filter(|(_, words)| !words.is_empty());
    filled.map(|(area, words)| FilledCell { area, lines: lines(words) }).collect()
}

/// A chart has curves, or many rules that separate no text.
fn is_figure(grid: &Grid, cells: &[FilledCell], page: &Page) -> bool {
    let rect = grid.rect();
    let (rows, columns) = (needed(cells, |area| &area.rows).len(), needed(cells, |area| &area.columns).len());
    let is_plotted = |curve: &&Rect| rect.contains(curve.centre()) && curve.area() < 0.8 * rect.area();
    let plotted: f32 = page.curves.iter().filter(is_plotted).map(|curve| curve.width() + curve.height()).sum();
    let filled: usize = cells.iter().map(|cell| cell.area.rows.len() * cell.area.columns.len()).sum();
    let is_sparse = 2 * filled < grid.width() * grid.height();
    let is_irregular =
        4 * rows * columns < grid.width() * grid.height() && 2 * columns < grid.width() && 2 * rows <= grid.height();
    let edges = |side: fn(&Area) -> &Range<usize>| {
        let mut edges: Vec<usize> =
            cells.iter().flat_map(|cell| [side(&cell.area).start, side(&cell.area).end]).collect();
        edges.sort_unstable();
        edges.dedup();
        edges.len().saturating_sub(1)
    };
    // The cells of a table share their borders, and the bars of a chart do not.
    let is_ragged = cells.len() >= 4
        && 4 * cells.len() < edges(|area| &area.rows) * edges(|area| &area.columns)
        && edges(|area| &area.columns) > 2 * columns;
    is_irregular || is_ragged || plotted > rect.width() / 2.0 && (is_sparse || cells.len() < 12)
}

/// Removes the title above a table and the notes below it, when they are inside its frame.
fn remove_captions(cells: &mut Vec<FilledCell>) {
    let Some(all) =
        cells.iter().map(|cell| cell.area.columns.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    else {
        return;
    };
    while cells.pop_if(|cell| cell.area.columns == all).is_some() {}
    cells.drain(..cells.iter().take_while(|cell| cell.area.columns == all).count());
}

/// Whether many values share a cell with other values, beside them or above them.
fn has_unruled_values(cells: &[FilledCell], page: &Page) -> bool {
    let (mut alone, mut shared) = (0, 0);
    for cell in cells {
        let rows: Vec<Row> = cell.lines.iter().map(|line| Row::new(line, &page.rules)).collect();
        let pieces = || rows.iter().flat_map(|row| &row.pieces);
        match pieces().filter(|piece| piece.is_value).count() {
            count @ 2.. if 3 * count >= pieces().count() => shared += count,
            1 if rows.len() == 1 && rows[0].is_data() => shared += 1,
            count => alone += count,
        }
    }
    // Short entries that are listed under each other in every column are rows with no rules between them.
    let is_list = |cell: &&FilledCell| {
        cell.lines.len() >= 4
            && !cell.lines.iter().any(is_prose)
            && 4 * cell.lines.iter().filter(|line| line.starts_with(char::is_lowercase)).count() < cell.lines.len()
    };
    let rows = needed(cells, |area| &area.rows).len();
    // So are labels that blank lines separate, each with a new paragraph beside it.
    let after_gaps = |cell: &FilledCell| -> Vec<f32> {
        cell.lines
            .windows(2)
            .filter(|pair| pair[1].baseline - pair[0].baseline > 2.0 * pair[1].size)
            .map(|pair| pair[1].baseline)
            .collect()
    };
    let first = cells.iter().map(|cell| cell.area.columns.start).min();
    let (labels, others): (Vec<&FilledCell>, Vec<&FilledCell>) =
        cells.iter().partition(|cell| Some(cell.area.columns.start) == first);
    let starts: Vec<f32> = others.into_iter().flat_map(after_gaps).collect();
    let hidden_rows = labels
        .into_iter()
        .flat_map(after_gaps)
        .filter(|label| starts.iter().any(|start| (start - label).abs() < 2.0))
        .count();
    shared >= 4 && shared > alone
        || hidden_rows >= 2 && 3 * hidden_rows > rows
        || rows <= 3 && cells.iter().filter(is_list).count() >= needed(cells, |area| &area.columns).len()
}

/// Whether the grid encloses only the header of a table, or only its values without their labels.
fn continues_outside(rect: Rect, cells: &[FilledCell], words: &[&Word], page: &Page) -> bool {
    let has_value =
        |cell: &FilledCell| cell.lines.iter().any(|line| is_value(&line.plain()) && !is_year(&line.words[0].text));
    let near = |area: Rect| lines(words.iter().copied().filter(move |word| area.contains(word.rect.centre())));
    if !cells.iter().any(has_value) {
        let below = near(Rect { top: rect.bottom, bottom: rect.bottom + 18.0, ..rect });
        return cells.iter().all(|cell| cell.area.rows.start < MAX_HEADER_ROWS)
            && below.iter().any(|line| Row::new(line, &page.rules).is_data());
    }
    let first = cells.iter().map(|cell| cell.area.columns.start).min();
    let values: Vec<&FilledCell> =
        cells.iter().filter(|cell| Some(cell.area.columns.start) == first && has_value(cell)).collect();
    let labels = near(Rect { left: rect.left - 200.0, right: rect.left, ..rect });
    let has_label = |cell: &&&FilledCell| {
        labels.iter().any(|label| (label.baseline - cell.lines[0].baseline).abs() < 1.0 && !is_prose(label))
    };
    values.len() >= 3
        && labels.len() <= values.len() + 2
        && 5 * values.iter().filter(has_label).count() >= 4 * values.len()
}

/// The fewest rows or columns of the grid that give each filled cell one. The others are padding.
fn needed(cells: &[FilledCell], side: fn(&Area) -> &Range<usize>) -> Vec<usize> {
    let mut ranges: Vec<&Range<usize>> = cells.iter().map(|cell| side(&cell.area)).collect();
    ranges.sort_by_key(|range| range.end);
    let mut kept: Vec<usize> = Vec::new();
    for range in ranges {
        if kept.last().is_none_or(|&last| last < range.start) {
            kept.push(range.end - 1);
        }
    }
    kept
}

fn table(cells: &[FilledCell]) -> Option<Table> {
    let (rows, columns) = (needed(cells, |area| &area.rows), needed(cells, |area| &area.columns));
    let is_layout =
        cells.iter().any(|cell| cell.lines.iter().map(|line| line.words.len()).sum::<usize>() > MAX_CELL_WORDS);
    if rows.len() < 2 || columns.len() < 2 || cells.len() < 4 || is_layout {
        return None;
    }
    let within = |kept: &[usize], range: &Range<usize>| {
        kept.partition_point(|&at| at < range.start)..kept.partition_point(|&at| at < range.end)
    };
    let mut slots = vec![vec![Some(Cell::new(Default::default())); columns.len()]; rows.len()];
    for cell in cells {
        let (down, across) = (within(&rows, &cell.area.rows), within(&columns, &cell.area.columns));
        slots[down.clone()].iter_mut().for_each(|row| row[across.clone()].fill(None));
        slots[down.start][across.start] =
            Some(Cell { text: Text::of_cell(&cell.lines), columns: across.len(), rows: down.len() });
    }
    let rows: Vec<Vec<Cell>> = slots.into_iter().map(|row| row.into_iter().flatten().collect()).collect();
    let is_bold = cells
        .iter()
        .filter(|cell| cell.area.rows.start == cells[0].area.rows.start)
        .all(|cell| cell.lines[0].is_bold());
    Some(Table { header_rows: header_rows(&rows, is_bold), rows })
}

/// The first row is the header unless it holds values.
fn header_rows(rows: &[Vec<Cell>], is_bold: bool) -> usize {
    if holds_values(&rows[0]) && !is_bold && !rows[0][0].text.is_empty() && rows[0].iter().all(|cell| cell.rows == 1) {
        return 0;
    }
    Table::spanning_header_rows(rows)
}
