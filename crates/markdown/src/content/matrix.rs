//! A table of named features, with one row for each block.

/// A feature's group and its name within the group, such as `("previous_block", "size")`.
pub type FeatureName = (&'static str, &'static str);

/// A table of features, with one row for each block.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    /// The name of each column.
    pub names: Vec<FeatureName>,
    /// The values, row by row.
    pub values: Vec<f32>,
}

impl Matrix {
    /// Returns the number of columns.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Returns one block's values.
    pub fn row(&self, block: usize) -> &[f32] {
        &self.values[block * self.width()..][..self.width()]
    }

    /// Calls `fill` for each of `count` blocks. It must add the same features in the same order each time.
    pub(super) fn build(count: usize, mut fill: impl FnMut(usize, &mut Row)) -> Matrix {
        let mut row = Row { matrix: Matrix::default(), is_first: true };
        for block in 0..count {
            fill(block, &mut row);
            if std::mem::take(&mut row.is_first) {
                row.matrix.values.reserve_exact(row.matrix.width() * (count - 1));
            }
        }
        debug_assert_eq!(row.matrix.values.len(), count * row.matrix.width());
        row.matrix
    }
}

/// Writes one row of a [`Matrix`]. A feature's name stands beside its value, so the two cannot get out of step.
pub(super) struct Row {
    matrix: Matrix,
    /// Names are recorded only for the first row.
    is_first: bool,
}

impl Row {
    #[inline(always)]
    pub(super) fn add<const N: usize>(&mut self, group: &'static str, features: [(&'static str, f32); N]) {
        if self.is_first {
            self.matrix.names.extend(features.map(|(name, _)| (group, name)));
        }
        self.matrix.values.extend_from_slice(&features.map(|(_, value)| value));
    }

    /// Adds all the features in one row of another matrix.
    pub(super) fn copy(&mut self, source: &Matrix, row: usize) {
        if self.is_first {
            self.matrix.names.extend(&source.names);
        }
        self.matrix.values.extend_from_slice(source.row(row));
    }
}

/// Returns `part / whole`, and treats an empty whole as 1.
pub(super) fn share(part: u32, whole: u32) -> f32 {
    part as f32 / whole.max(1) as f32
}

pub(super) fn flag(value: bool) -> f32 {
    f32::from(u8::from(value))
}
