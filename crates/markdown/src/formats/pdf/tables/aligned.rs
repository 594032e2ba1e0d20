//! Finds the tables that have few rules or none, from runs of lines with wide gaps in them.

use std::ops::Range;

use super::body::{self, Columns};
use super::header;
use super::row::{Row, has_full_rule, ruled_share, ruled_share_between};
use crate::formats::pdf::block::{Block, Table, preformatted};
use crate::formats::pdf::geometry::{Rect, Rules};
use crate::formats::pdf::lines::Line;
use crate::formats::pdf::page::Page;
use crate::formats::pdf::segments::{is_enumerator, is_prose};

/// A larger distance between two lines, as a multiple of the font size, ends a table.
const MAX_ROW_DISTANCE: f32 = 4.2;
const MAX_HEADER_LINES: usize = 10;

/// Returns each table with the range of `lines` that it replaces. A table whose cells are uncertain is preformatted.
pub(in crate::formats::pdf) fn find(lines: &[Line], page: &Page, figures: &[Rect]) -> Vec<(Range<usize>, Block)> {
    let rules = &page.rules;
    let rows: Vec<Row> = lines.iter().map(|line| Row::new(line, rules)).collect();
    let mut found: Vec<(Range<usize>, Block)> = Vec::new();
    let mut next = 0;
    while let Some(first) = (next..rows.len()).find(|&index| rows[index].is_split()) {
        let last = last_split_row(&rows, first, rules);
        next = last + 1;
        if last == first {
            continue;
        }
        let rect = Rect::around(lines[first..=last].iter().map(|line| line.rect));
        let floor = found.last().map_or(0, |(range, _)| range.end);
        let start = first - lines_above(&rows[floor..=first], rect, rules);
        let end = next + lines_below(&rows[last..], rect, rules);
        let block = match is_in_figure(rect, page, figures) {
            true => None,
            false => table(&rows[start..end], rules),
        };
        let wide = || rows[first..=last].iter().filter(|row| row.pieces.len() > 2);
        let is_tabular = wide().count() > 2 || wide().filter(|row| row.is_data()).count() > 1;
        match block {
            Some(table) => found.push((start..end, Block::Table(table))),
            None if is_tabular => found.push((first..next, preformatted(&lines[first..next]))),
            None => continue,
        }
        next = found.last().map_or(next, |(range, _)| range.end);
    }
    found
}

fn is_in_figure(rect: Rect, page: &Page, figures: &[Rect]) -> bool {
    let is_plotted = |curve: &&Rect| {
        rect.contains(curve.centre()) && curve.area() < 0.8 * rect.area() && curve.width().max(curve.height()) > 14.0
    };
    let plotted: f32 = page.curves.iter().filter(is_plotted).map(|curve| curve.width() + curve.height()).sum();
    plotted > rect.width() / 2.0 || figures.iter().any(|figure| figure.intersection(rect).area() > 0.25 * rect.area())
}

/// Whether a line starts like the caption of a table or a note below one.
fn is_caption(line: &Line) -> bool {
    let first = line.words[0].text.to_lowercase();
    let names = ["table", "tab.", "tabelle", "tableau", "tabla", "exhibit", "figure", "fig.", "表", "图"];
    let number = |rest: &str| {
        rest.chars()
            .chain(line.words.get(1).into_iter().flat_map(|word| word.text.chars()))
            .take(3)
            .any(|c| c.is_ascii_digit())
    };
    names.iter().any(|name| first.strip_prefix(name).is_some_and(number))
        || ["source:", "sources:", "note:", "notes:", "注：", "资料来源", "数据来源"]
            .iter()
            .any(|name| first.starts_with(name))
}

/// Whether two rows could have the same columns, because no piece of one lies across two pieces of the other.
fn have_same_columns(a: &Row, b: &Row) -> bool {
    let crosses = |a: &Row, b: &Row| {
        a.pieces
            .iter()
            .any(|piece| b.pieces.iter().filter(|other| other.line.rect.overlaps_in_x(piece.line.rect)).count() > 1)
    };
    !crosses(a, b) && !crosses(b, a)
}

fn last_split_row(rows: &[Row], first: usize, rules: &Rules) -> usize {
    let (mut last, mut rect) = (first, rows[first].line.rect);
    let mut data_rows = usize::from(rows[first].is_data());
    // Lines of prose since the last split row. One may be the label of a section.
    let mut crossing = 0;
    if is_caption(rows[first].line) {
        return first;
    }
    for (index, row) in rows.iter().enumerate().skip(first + 1) {
        let (line, above) = (row.line, rows[index - 1].line);
        let distance = (line.baseline - above.baseline) / line.size.min(above.size);
        if distance > MAX_ROW_DISTANCE || is_caption(line) {
            break;
        }
        if !row.is_split() {
            let second = rows[last].pieces[1].line.rect;
            crossing +=
                usize::from(line.rect.left < rect.left + 3.0 * line.size && line.rect.right > second.centre().0);
            let is_heading = line.size > 1.2 * rows[last].line.size;
            if crossing > 1 || is_heading || crossing > 0 && distance > 2.6 {
                break;
            }
            continue;
        }
        let is_apart = index > last + 1 || distance > 2.2;
        let is_aligned = have_same_columns(&rows[last], row);
        let is_underlined =
            || rows.get(index + 1).is_some_and(|below| ruled_share_between(rules, line, below.line, rect) > 0.3);
        let is_new_header = data_rows >= 2
            && rows[last].is_data()
            && !row.is_data()
            && distance > 1.7
            && (line.is_bold() || is_underlined() || row.pieces[1..].iter().all(|piece| piece.is_year));
        if crossing > 0 && !(is_aligned && row.is_data() && row.pieces.len() > 2 && rows[last].pieces.len() > 2)
            || is_apart && (is_new_header || !is_aligned && (data_rows > 0 || distance > 2.6))
        {
            break;
        }
        (last, crossing, rect) = (index, 0, Rect::around([rect, line.rect]));
        data_rows += usize::from(row.is_data());
    }
    last
}

/// How many of the lines above the first split row, which is the last of `rows`, belong to the header.
fn lines_above(rows: &[Row], table: Rect, rules: &Rules) -> usize {
    let first = rows.len() - 1;
    let is_heading = |&index: &usize| {
        let (line, below) = (rows[index].line, rows[index + 1].line);
        line.baseline > below.baseline - 2.1 * line.size
            && line.size < 1.15 * below.size
            && line.rect.width() < 0.8 * table.width()
            && line.rect.right < table.right + 2.0 * line.size
            && !is_caption(line)
            && !has_full_rule(rules, line, below, table)
    };
    let top = first - (0..first).rev().take(MAX_HEADER_LINES).take_while(is_heading).count();
    let has_rule_above = |index: usize, share: f32| {
        let line = rows[index].line;
        ruled_share(rules, line.rect.top - 1.2 * line.size, line.rect.top + 1.0, table) > share
    };
    if has_rule_above(top, 0.95) {
        return first - top;
    }
    // Without a rule across the top, only a line above the values is a heading. A long one is more likely a title.
    let is_above_values = |&index: &usize| {
        let line = rows[index].line;
        line.rect.left > table.left + (3.0 * line.size).min(0.2 * table.width())
            && (!is_prose(line) || has_rule_above(index + 1, 0.1))
    };
    (top..first).rev().take_while(is_above_values).count()
}

/// How many of the lines below the last split row, which is the first of `rows`, continue its cells.
fn lines_below(rows: &[Row], table: Rect, rules: &Rules) -> usize {
    let continues = |pair: &&[Row]| {
        let (above, line) = (pair[0].line, pair[1].line);
        let overlapped = rows[0].pieces.iter().filter(|piece| piece.line.rect.overlaps_in_x(line.rect));
        let is_indented = line.rect.left > table.left + 0.5 * line.size;
        overlapped.count() <= 1
            && line.baseline - above.baseline < 1.45 * line.size
            && (line.size / rows[0].line.size - 1.0).abs() < 0.05
            && (is_indented || line.starts_with(char::is_lowercase))
            && !pair[1].is_split()
            && !is_caption(line)
            && ruled_share_between(rules, above, line, table) < 0.5
    };
    rows.windows(2).take_while(continues).count()
}

/// How many lines form the header.
fn header_lines(rows: &[Row], rect: Rect, rules: &Rules) -> usize {
    let limit = MAX_HEADER_LINES.min(rows.len() - 1);
    let first_split = rows.iter().position(Row::is_split).unwrap_or(0);
    let is_ruled =
        |index: usize| index < rows.len() && has_full_rule(rules, rows[index - 1].line, rows[index].line, rect);
    let has_label = |index: usize| rows[index].line.rect.left < rect.left + 2.0 * rows[index].line.size;
    let first_data = rows.iter().position(Row::is_data);
    let data_above = |index: usize| rows[..index].iter().filter(|row| row.is_data()).count();
    // A header may hold numbers, such as ranges, if a rule separates it from the body.
    let ruled = (first_split + 1..=limit)
        .find(|&index| is_ruled(index) && data_above(index) <= 2 && rows.len() - index > data_above(index));
    match (ruled, first_data) {
        // The rule is one of those between the rows of the body.
        (Some(index), Some(data))
            if data < index && is_ruled(index + 1) && has_label(data) && !rows[data].line.is_bold() =>
        {
            data
        }
        // The rule is between the headings and their subheadings.
        (Some(index), Some(data))
            if index < data && data <= limit && is_ruled(data) && !has_label(index) && rows[index].is_split() =>
        {
            data
        }
        (Some(index), _) => index,
        (None, Some(0)) => {
            usize::from(rows[0].line.is_bold() && !rows[1].line.is_bold() || !has_label(0) && has_label(1))
        }
        (None, Some(data)) if data <= limit => {
            let end = data - (0..data).rev().take_while(|&index| !rows[index].is_split() && has_label(index)).count();
            // The values may start some rows into the body. Those rows are as full as the header line above them.
            let is_full = |index: usize| has_label(index) && rows[index].pieces.len() == rows[data].pieces.len();
            let is_body = |&index: &usize| {
                let line = rows[index].line;
                is_full(index)
                    && is_full(index - 1)
                    && !line.is_bold()
                    && line.starts_with(|c| !c.is_lowercase() && c != '(')
            };
            (1..end).find(is_body).unwrap_or(end)
        }
        _ => first_split + 1,
    }
}

fn table(rows: &[Row], rules: &Rules) -> Option<Table> {
    let rect = Rect::around(rows.iter().map(|row| row.line.rect));
    let (head, body) = rows.split_at(header_lines(rows, rect, rules).min(rows.len() - 1));
    let mut columns = Columns::new(body)?;
    header::add_columns(head, &mut columns);
    let cells = body::rows(body, &columns, rect, rules)?;
    let split_rows = cells.iter().filter(|row| row.iter().filter(|cell| !cell.text.is_empty()).count() > 1).count();
    let pieces = || body.iter().flat_map(|row| row.pieces.iter().skip(1));
    let values = pieces().filter(|piece| piece.is_value).count();
    let is_numeric = 3 * values >= pieces().count();
    let is_ruled = !head.is_empty() && ruled_share_between(rules, head[head.len() - 1].line, body[0].line, rect) > 0.5;
    let is_list = columns.len() == 2
        && !is_numeric
        && rows.iter().filter(|row| row.is_split()).all(|row| {
            let marker = row.pieces[0].line.plain();
            marker.chars().count() <= 2 || is_enumerator(&(marker + "."))
        });
    let is_code = !is_numeric && !is_ruled && rows.iter().all(|row| row.line.is_monospace());
    let min_rows = match (columns.len(), is_numeric || is_ruled) {
        (3.., true) if !head.is_empty() => 1,
        (_, true) => 2 + usize::from(head.is_empty() && columns.len() == 2),
        _ => 3,
    };
    if columns.len() < 2 || split_rows < min_rows || is_list || is_code {
        return None;
    }
    let mut rows = header::rows(head, &columns, rules);
    let header_rows = rows.len();
    rows.extend(cells);
    Some(Table { rows, header_rows })
}
