//! Finds the grids that a page's rules form, and the cells of each.

use std::ops::Range;

use crate::formats::pdf::geometry::{Rect, Rule, Rules};

/// Rules that come this close, in points, touch.
const TOUCH: f32 = 2.5;
/// Parallel rules that are this close are one border, such as a double line.
const SAME_BORDER: f32 = 4.0;
const MAX_SLOTS: usize = 40_000;

/// The positions of the first and the last of the parallel rules that form one border.
type Border = (f32, f32);

/// The slots between the borders of a grid. A cell that spans is several slots with no wall between them.
pub(super) struct Grid {
    pub xs: Vec<f32>,
    pub ys: Vec<f32>,
    /// By row and column: whether a rule is on the left side of the slot.
    pub left_walls: Vec<Vec<bool>>,
    /// By row and column: whether a rule is on the top side of the slot.
    pub top_walls: Vec<Vec<bool>>,
}

/// The slots of one cell.
#[derive(Clone)]
pub(super) struct Area {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// One grid for each group of connected rules, smallest first, so that a table is found before a frame around it.
pub(super) fn find(rules: &Rules) -> Vec<Grid> {
    let Rules { horizontal, vertical } = rules;
    let mut parents: Vec<usize> = (0..horizontal.len() + vertical.len()).collect();
    let root = |parents: &mut Vec<usize>, mut node: usize| {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    };
    let touches = |a: &Rule, b: &Rule| a.from - TOUCH <= b.at && b.at <= a.to + TOUCH;
    for (index, across) in horizontal.iter().enumerate() {
        for (other, _) in vertical.iter().enumerate().filter(|(_, down)| touches(across, down) && touches(down, across))
        {
            let (a, b) = (root(&mut parents, index), root(&mut parents, horizontal.len() + other));
            parents[a] = b;
        }
    }
    let mut groups: Vec<Rules> = parents.iter().map(|_| Rules::default()).collect();
    for (index, &rule) in horizontal.iter().chain(vertical).enumerate() {
        let group = &mut groups[root(&mut parents, index)];
        if index < horizontal.len() { &mut group.horizontal } else { &mut group.vertical }.push(rule);
    }
    let mut grids: Vec<Grid> = groups.iter().filter_map(Grid::new).collect();
    grids.sort_by(|a, b| a.rect().area().total_cmp(&b.rect().area()));
    grids
}

/// The borders that `parallel` rules form, with the ends of the `crossing` rules for a table that has open sides.
fn borders(parallel: &[Rule], crossing: &[Rule]) -> Vec<Border> {
    let mut positions: Vec<f32> = parallel.iter().map(|rule| rule.at).collect();
    positions.extend(crossing.iter().map(|rule| rule.from).reduce(f32::min));
    positions.extend(crossing.iter().map(|rule| rule.to).reduce(f32::max));
    positions.sort_by(f32::total_cmp);
    positions.chunk_by(|a, b| b - a < SAME_BORDER).map(|group| (group[0], group[group.len() - 1])).collect()
}

impl Grid {
    fn new(rules: &Rules) -> Option<Grid> {
        let (columns, rows) =
            (borders(&rules.vertical, &rules.horizontal), borders(&rules.horizontal, &rules.vertical));
        if columns.len() < 3 || rows.len() < 3 || columns.len() * rows.len() > MAX_SLOTS {
            return None;
        }
        let is_wall = |rules: &[Rule], sides: &[Border]| {
            let (from, length) = (sides[0].1, sides[1].0 - sides[0].1);
            [0.3, 0.7].iter().all(|share| rules.iter().any(|rule| rule.covers(from + share * length)))
        };
        let slots = |wall: &dyn Fn(&[Border], &[Border]) -> bool| {
            rows.windows(2).map(|row| columns.windows(2).map(|column| wall(row, column)).collect()).collect()
        };
        let middles = |borders: &[Border]| borders.iter().map(|(from, to)| (from + to) / 2.0).collect();
        Some(Grid {
            left_walls: slots(&|row, column| is_wall(rules.vertical_between(column[0].0, column[0].1), row)),
            top_walls: slots(&|row, column| is_wall(rules.horizontal_between(row[0].0, row[0].1), column)),
            xs: middles(&columns),
            ys: middles(&rows),
        })
    }

    pub fn rect(&self) -> Rect {
        Rect::between((self.xs[0], self.ys[0]), (self.xs[self.width()], self.ys[self.height()]))
    }

    pub fn width(&self) -> usize {
        self.xs.len() - 1
    }

    pub fn height(&self) -> usize {
        self.ys.len() - 1
    }

    pub fn column_at(&self, x: f32) -> usize {
        self.xs[1..self.width()].partition_point(|&border| border <= x)
    }

    pub fn row_at(&self, y: f32) -> usize {
        self.ys[1..self.height()].partition_point(|&border| border <= y)
    }

    /// The cells in reading order, and the index of each slot's cell.
    pub fn cells(&self) -> (Vec<Area>, Vec<Vec<usize>>) {
        const FREE: usize = usize::MAX;
        let mut owners = vec![vec![FREE; self.width()]; self.height()];
        let mut cells = Vec::new();
        for (row, column) in (0..self.height()).flat_map(|row| (0..self.width()).map(move |column| (row, column))) {
            if owners[row][column] != FREE {
                continue;
            }
            let is_open = |next: &usize| !self.left_walls[row][*next] && owners[row][*next] == FREE;
            let columns = column..column + 1 + (column + 1..self.width()).take_while(is_open).count();
            let continues = |&below: &usize| {
                let has_own_walls = self.left_walls[below][column + 1..columns.end].contains(&true);
                !has_own_walls && !self.top_walls[below][columns.clone()].contains(&true)
            };
            let rows = row..row + 1 + (row + 1..self.height()).take_while(continues).count();
            owners[rows.clone()].iter_mut().for_each(|slots| slots[columns.clone()].fill(cells.len()));
            cells.push(Area { rows, columns });
        }
        (cells, owners)
    }
}
