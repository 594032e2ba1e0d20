//! Trains a network with the logistic loss, by AdamW with input dropout and a learning rate that falls to zero.

use hermes_markdown::training::{HIDDEN_UNITS, Input, Network, probability, squash};

use super::random::Random;
use super::samples::Samples;

const BATCH: usize = 256;
const RATE: f32 = 0.004;
const WEIGHT_DECAY: f32 = 0.3;
const DROPOUT: f32 = 0.25;
const MIN_DEVIATION: f32 = 0.2;
/// The number of precomputed dropout masks. Drawing a new mask for each sample would double the training time.
const MASKS: usize = 509;

type Layer = [f32; HIDDEN_UNITS];

/// How one column is squashed and then centred.
struct Column {
    scale: f32,
    mean: f32,
    /// One over the standard deviation, limited so that a rare flag is not amplified.
    gain: f32,
}

impl Column {
    fn measure(samples: &Samples, column: usize) -> Column {
        let values = samples.sample_of_column(column);
        let mut magnitudes: Vec<f32> = values.iter().map(|value| value.abs()).filter(|&value| value > 0.0).collect();
        magnitudes.sort_by(f32::total_cmp);
        let scale = magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(1.0);
        let mean_of = |term: &dyn Fn(f32) -> f32| {
            values.iter().map(|&value| term(squash(value, scale))).sum::<f32>() / values.len() as f32
        };
        let mean = mean_of(&|value| value);
        Column { scale, mean, gain: 1.0 / mean_of(&|value| (value - mean).powi(2)).sqrt().max(MIN_DEVIATION) }
    }
}

/// Adam's running means of the gradients of one row of weights, and of their squares.
#[derive(Clone, Default)]
struct Moments(Layer, Layer);

impl Moments {
    fn step(&mut self, weights: &mut [f32], gradients: &Layer, rate: f32, decay: f32) {
        for (unit, weight) in weights.iter_mut().enumerate() {
            self.0[unit] = 0.9 * self.0[unit] + 0.1 * gradients[unit];
            // The small constants keep the moments of an inactive unit from becoming slow subnormal numbers.
            self.1[unit] = 0.99 * self.1[unit] + 0.01 * gradients[unit] * gradients[unit] + 1e-12;
            self.0[unit] += 1e-20;
            *weight -= rate * (self.0[unit] / self.1[unit].sqrt() + decay * *weight);
        }
    }
}

pub fn learn(samples: &Samples, epochs: usize) -> Network {
    let (width, mut random) = (samples.width, Random::default());
    let columns: Vec<Column> = (0..width).map(|column| Column::measure(samples, column)).collect();
    let values = samples.values.iter().zip(columns.iter().cycle());
    let values: Vec<f32> =
        values.map(|(&value, column)| (squash(value, column.scale) - column.mean) * column.gain).collect();
    let masks: Vec<f32> =
        (0..MASKS * width).map(|_| if random.fraction() < DROPOUT { 0.0 } else { 1.0 / (1.0 - DROPOUT) }).collect();

    let mut layer = |size: f32| -> Layer { std::array::from_fn(|_| size * (2.0 * random.fraction() - 1.0)) };
    let inputs = columns.iter().map(|column| Input { scale: column.scale, weights: layer(0.05) }).collect();
    let mut network = Network { inputs, outputs: layer(0.2), ..Network::default() };
    // After the rows of the inputs come the hidden biases, the output weights and the output bias.
    let mut moments = vec![Moments::default(); width + 3];
    let mut order: Vec<usize> = (0..samples.labels.len()).collect();
    let steps = epochs * order.len().div_ceil(BATCH);
    let (mut step, mut batch_values, mut deltas) = (0, Vec::<f32>::new(), Vec::<Layer>::new());
    for _ in 0..epochs {
        order.sort_by_cached_key(|_| random.next());
        for batch in order.chunks(BATCH) {
            let [mut biases, mut outputs, mut output_bias] = [Layer::default(); 3];
            batch_values.clear();
            deltas.clear();
            for &sample in batch {
                let mask = &masks[random.next() as usize % MASKS * width..][..width];
                batch_values
                    .extend(values[sample * width..][..width].iter().zip(mask).map(|(value, mask)| value * mask));
                let hidden = network.hidden(&batch_values[batch_values.len() - width..]);
                let error = samples.weights[sample] * (probability(network.output(&hidden)) - samples.labels[sample]);
                let delta =
                    std::array::from_fn(|unit| if hidden[unit] > 0.0 { error * network.outputs[unit] } else { 0.0 });
                add_scaled(&mut biases, &delta, 1.0);
                add_scaled(&mut outputs, &hidden, error);
                output_bias[0] += error;
                deltas.push(delta);
            }
            step += 1;
            let rate = RATE * (step as f32 / 50.0).min(1.0 - step as f32 / steps as f32);
            for (column, (input, moments)) in network.inputs.iter_mut().zip(&mut moments).enumerate() {
                let mut gradients = Layer::default();
                for (row, delta) in batch_values.chunks_exact(width).zip(&deltas) {
                    add_scaled(&mut gradients, delta, row[column]);
                }
                moments.step(&mut input.weights, &gradients, rate, WEIGHT_DECAY);
            }
            moments[width].step(&mut network.biases, &biases, rate, 0.0);
            moments[width + 1].step(&mut network.outputs, &outputs, rate, WEIGHT_DECAY);
            moments[width + 2].step(std::slice::from_mut(&mut network.output_bias), &output_bias, rate, 0.0);
        }
    }
    // Move the centring into the weights, so that the converter only has to squash.
    for (input, column) in network.inputs.iter_mut().zip(&columns) {
        input.weights = input.weights.map(|weight| weight * column.gain);
        add_scaled(&mut network.biases, &input.weights, -column.mean);
    }
    network
}

#[inline(always)]
fn add_scaled(sums: &mut Layer, terms: &Layer, factor: f32) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
}

#[cfg(test)]
mod tests {
    use super::super::samples::assert_learns_a_rectangle;

    #[test]
    fn a_trained_network_separates_the_classes_when_the_converter_evaluates_it() {
        assert_learns_a_rectangle(|samples, input| super::learn(samples, 150).score(input));
    }
}
