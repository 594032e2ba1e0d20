//! Evaluates a neural network with one hidden layer.

use super::matrix::Matrix;

/// The number of units in the hidden layer.
pub const HIDDEN_UNITS: usize = 32;

/// The parameters for one column of the input.
#[derive(Clone, Debug)]
pub struct Input {
    /// A typical magnitude of the column's values, for [`squash`].
    pub scale: f32,
    /// The weight from the column to each hidden unit.
    pub weights: [f32; HIDDEN_UNITS],
}

/// A network with one hidden layer of rectified linear units, and one output.
#[derive(Clone, Debug, Default)]
pub struct Network {
    /// One entry for each column of the input.
    pub inputs: Vec<Input>,
    /// The bias of each hidden unit.
    pub biases: [f32; HIDDEN_UNITS],
    /// The weight from each hidden unit to the output.
    pub outputs: [f32; HIDDEN_UNITS],
    /// The bias of the output.
    pub output_bias: f32,
}

/// Maps a value into the range from -1 to 1, so that an unusually large count cannot dominate the other inputs.
pub fn squash(value: f32, scale: f32) -> f32 {
    value / (value.abs() + scale)
}

impl Network {
    /// Returns the logit of each row.
    pub fn score(&self, input: &Matrix) -> Vec<f32> {
        let scales: Vec<f32> = self.inputs.iter().map(|input| input.scale).collect();
        let mut squashed = vec![0.0; scales.len()];
        let mut nonzero = vec![0; scales.len()];
        let logit = |row: &[f32]| {
            for ((squashed, &value), &scale) in squashed.iter_mut().zip(row).zip(&scales) {
                *squashed = squash(value, scale);
            }
            // About half of the features are zero. They are filtered without a branch, which would be mispredicted.
            let mut count = 0;
            for (column, &value) in squashed.iter().enumerate() {
                nonzero[count] = column;
                count += usize::from(value != 0.0);
            }
            self.output(&self.activate(nonzero[..count].iter().map(|&column| (&self.inputs[column], squashed[column]))))
        };
        input.values.chunks(input.width()).map(logit).collect()
    }

    /// Returns the activations of the hidden layer for one row of squashed values.
    pub fn hidden(&self, values: &[f32]) -> [f32; HIDDEN_UNITS] {
        self.activate(self.inputs.iter().zip(values.iter().copied()))
    }

    fn activate<'a>(&self, values: impl Iterator<Item = (&'a Input, f32)>) -> [f32; HIDDEN_UNITS] {
        let mut sums = self.biases;
        for (input, value) in values {
            for (sum, weight) in sums.iter_mut().zip(&input.weights) {
                *sum += weight * value;
            }
        }
        sums.map(|sum| sum.max(0.0))
    }

    /// Returns the logit for the given activations.
    pub fn output(&self, hidden: &[f32; HIDDEN_UNITS]) -> f32 {
        self.output_bias + hidden.iter().zip(&self.outputs).map(|(unit, weight)| unit * weight).sum::<f32>()
    }
}
