//! The weighted and labelled rows that a forest or a network is trained on.

#[derive(Default)]
pub struct Samples {
    pub width: usize,
    pub values: Vec<f32>,
    pub labels: Vec<f32>,
    pub weights: Vec<f32>,
    /// Where each page's samples end.
    pub page_ends: Vec<usize>,
}

impl Samples {
    pub fn push(&mut self, row: &[f32], label: f32, weight: f32) {
        self.width = row.len();
        self.values.extend(row);
        self.labels.push(label);
        self.weights.push(weight);
    }

    pub fn end_page(&mut self) {
        self.page_ends.push(self.labels.len());
    }

    /// Returns enough evenly spaced values of a column to estimate its distribution.
    pub fn sample_of_column(&self, column: usize) -> Vec<f32> {
        let step = self.labels.len().div_ceil(6000);
        self.values[column..].iter().step_by(self.width * step).copied().collect()
    }
}

/// Checks that a learner finds a class that depends on two of three columns. `score` trains, and returns logits.
#[cfg(test)]
pub fn assert_learns_a_rectangle(score: impl Fn(&Samples, &hermes_markdown::training::Matrix) -> Vec<f32>) {
    let (mut samples, mut random) = (Samples::default(), super::random::Random::default());
    for _ in 0..1000 {
        let row = [random.fraction(), random.fraction(), random.fraction()];
        samples.push(&row, f32::from(u8::from(row[0] > 0.3 && row[2] < 0.6)), 1.0);
        samples.end_page();
    }
    let values = vec![0.9, 0.5, 0.1, 0.1, 0.5, 0.1, 0.9, 0.5, 0.9];
    let logits = score(&samples, &hermes_markdown::training::Matrix { names: vec![("test", "column"); 3], values });
    assert!(logits[0] > 1.0 && logits[1] < -1.0 && logits[2] < -1.0, "{logits:?}");
}
