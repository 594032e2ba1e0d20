//! The trained model and its file format.
//!
//! `model.bin` holds a format version (`u32`), a hash of the feature names (`u64`), the lexicon and the two stages.
//! Each list starts with its length (`u32`), and all numbers are little-endian. A stage refers to a feature by its
//! column, so a model that was trained on other features would give wrong scores without failing. The hash prevents that.

use super::forest::{Forest, Tree};
use super::lexicon::Lexicon;
use super::matrix::Matrix;
use super::network::{Input, Network};

/// Increase this when the layout of the file changes.
const FORMAT_VERSION: u32 = 2;

/// Everything that training produces.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Scores class names and words.
    pub lexicon: Lexicon,
    /// Scores each block from its features.
    pub first: Stage,
    /// Scores each block again, using the first stage's scores for the rest of the page.
    pub second: Stage,
}

/// A forest and a network that are trained on the same input. They make different mistakes, so their mean is better
/// than either.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// The boosted trees.
    pub forest: Forest,
    /// The neural network.
    pub network: Network,
}

impl Stage {
    /// Returns the logit of each row.
    pub fn score(&self, input: &Matrix) -> Vec<f32> {
        self.forest.score(input).into_iter().zip(self.network.score(input)).map(|(a, b)| f32::midpoint(a, b)).collect()
    }
}

/// The reason why a model file cannot be used.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("the model file has format version {0}, but this build reads version {FORMAT_VERSION}")]
    Version(u32),
    #[error("the model was trained on other features (hash {found:#018x}, expected {expected:#018x})")]
    Features { found: u64, expected: u64 },
    #[error("the model file is truncated or has extra bytes")]
    Length,
}

impl Model {
    /// Serialises the model. `feature_hash` identifies the features that it was trained on.
    pub fn to_bytes(&self, feature_hash: u64) -> Vec<u8> {
        let mut bytes = FORMAT_VERSION.to_le_bytes().to_vec();
        bytes.extend(feature_hash.to_le_bytes());
        let mut entries: Vec<_> = self.lexicon.0.iter().collect();
        entries.sort_unstable_by_key(|(token, _)| **token);
        bytes.extend((entries.len() as u32).to_le_bytes());
        for (token, weights) in entries {
            bytes.extend(token.to_le_bytes());
            bytes.extend(weights.iter().flat_map(|weight| weight.to_le_bytes()));
        }
        for Stage { forest: Forest(trees), network } in [&self.first, &self.second] {
            bytes.extend((trees.len() as u32).to_le_bytes());
            for tree in trees {
                bytes.extend(tree.columns);
                bytes.extend(tree.thresholds.iter().chain(&tree.leaves).flat_map(|value| value.to_le_bytes()));
            }
            bytes.extend((network.inputs.len() as u32).to_le_bytes());
            let inputs = network.inputs.iter().flat_map(|input| [&input.scale].into_iter().chain(&input.weights));
            let values = inputs.chain(&network.biases).chain(&network.outputs).chain([&network.output_bias]);
            bytes.extend(values.flat_map(|value| value.to_le_bytes()));
        }
        bytes
    }

    /// Reads a model, and checks that it has this build's format and was trained on the given features.
    pub fn from_bytes(bytes: &[u8], feature_hash: u64) -> Result<Model, ModelError> {
        let mut reader = Reader(bytes);
        let version = reader.number()?;
        if version != FORMAT_VERSION {
            return Err(ModelError::Version(version));
        }
        let found = u64::from_le_bytes(reader.bytes()?);
        if found != feature_hash {
            return Err(ModelError::Features { found, expected: feature_hash });
        }
        let lexicon = Lexicon(reader.list(|reader| Ok((reader.number()?, reader.floats()?)))?);
        let model = Model { lexicon, first: reader.stage()?, second: reader.stage()? };
        if reader.0.is_empty() { Ok(model) } else { Err(ModelError::Length) }
    }
}

/// The unread part of a model file.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], ModelError> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(ModelError::Length)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn number(&mut self) -> Result<u32, ModelError> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn floats<const N: usize>(&mut self) -> Result<[f32; N], ModelError> {
        let (values, _) = self.0.split_off(..4 * N).ok_or(ModelError::Length)?.as_chunks();
        Ok(std::array::from_fn(|index| f32::from_le_bytes(values[index])))
    }

    fn list<T, C: FromIterator<T>>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, ModelError>,
    ) -> Result<C, ModelError> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    fn float(&mut self) -> Result<f32, ModelError> {
        self.bytes().map(f32::from_le_bytes)
    }

    fn stage(&mut self) -> Result<Stage, ModelError> {
        let trees = self.list(|reader| {
            Ok(Tree { columns: reader.bytes()?, thresholds: reader.floats()?, leaves: reader.floats()? })
        })?;
        let inputs = self.list(|reader| Ok(Input { scale: reader.float()?, weights: reader.floats()? }))?;
        let network = Network { inputs, biases: self.floats()?, outputs: self.floats()?, output_bias: self.float()? };
        Ok(Stage { forest: Forest(trees), network })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &[u8] = include_bytes!("model.bin");

    fn stored_hash() -> u64 {
        u64::from_le_bytes(FILE[4..12].try_into().unwrap())
    }

    #[test]
    fn a_model_is_written_back_to_the_same_bytes() {
        let model = Model::from_bytes(FILE, stored_hash()).unwrap();
        assert!(model.to_bytes(stored_hash()) == FILE);
    }

    #[test]
    fn a_model_with_another_version_other_features_or_a_wrong_length_is_refused() {
        let hash = stored_hash();
        let error = |bytes: &[u8], hash| Model::from_bytes(bytes, hash).unwrap_err();
        assert_eq!(error(&[&99_u32.to_le_bytes(), &FILE[4..]].concat(), hash), ModelError::Version(99));
        assert_eq!(error(FILE, 7), ModelError::Features { found: hash, expected: 7 });
        assert_eq!(error(&FILE[..FILE.len() - 1], hash), ModelError::Length);
        assert_eq!(error(&[FILE, &[0]].concat(), hash), ModelError::Length);
    }
}
