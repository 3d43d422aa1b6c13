//! The layout of activations.

use std::ops::Range;

use rten_simd::SimdOp;

use super::product::{Finish, Floats, LINE, Matrix, Product};

/// A block of this many tokens' inputs stays in a 512 KiB cache while the weights stream past it.
const GROUP_TOKENS: usize = 192;

/// One vector a token, stored in panels of `width` tokens: feature 0 of each, then feature 1, and so on.
///
/// A [`Product`] reads and writes this layout and takes weights as PyTorch stores them, so neither
/// side is ever packed. Lanes past the last token hold numbers that nothing reads.
#[derive(Default)]
pub(crate) struct Panels<T = f32> {
    storage: Vec<T>,
    used: Range<usize>,
    features: usize,
    tokens: usize,
    width: usize,
}

/// Consecutive panels, of which the last may not be full.
#[derive(Clone, Copy)]
pub(super) struct Group<'a, T = f32> {
    pub values: &'a [T],
    pub tokens: usize,
    pub width: usize,
}

impl<T: Copy + Default> Panels<T> {
    pub fn from_vectors(vectors: &[T], features: usize, width: usize) -> Self {
        let mut panels = Self::default();
        panels.reshape(features, vectors.len() / features, width);
        for (token, vector) in vectors.chunks_exact(features).enumerate() {
            panels.set_token(token, vector.iter().copied());
        }
        panels
    }

    /// Changes the shape, and leaves whatever was there.
    pub fn reshape(&mut self, features: usize, tokens: usize, width: usize) {
        let length = features * tokens.next_multiple_of(width);
        if self.storage.len() < length + LINE {
            self.storage = vec![T::default(); length + LINE];
        }
        let start = self.storage.as_ptr().align_offset(LINE * size_of::<T>()).min(LINE);
        (self.used, self.features, self.tokens, self.width) =
            (start..start + length, features, tokens, width);
    }

    /// Becomes a copy of a group whose tokens have so many features.
    pub(super) fn copy_from(&mut self, group: Group<T>, features: usize) {
        self.reshape(features, group.tokens, group.width);
        self.values_mut().copy_from_slice(group.values);
    }

    pub fn features(&self) -> usize {
        self.features
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &[T] {
        &self.storage[self.used.clone()]
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.used.clone()]
    }

    pub fn token(&self, token: usize) -> impl Iterator<Item = T> {
        self.values()[self.offset(token)..].iter().step_by(self.width).take(self.features).copied()
    }

    /// One feature of every token.
    pub fn feature(&self, feature: usize) -> impl Iterator<Item = T> {
        let rows = self.values().chunks_exact(self.width).skip(feature).step_by(self.features);
        rows.flatten().take(self.tokens).copied()
    }

    pub fn set_token(&mut self, token: usize, vector: impl Iterator<Item = T>) {
        let (offset, width) = (self.offset(token), self.width);
        self.values_mut()[offset..]
            .iter_mut()
            .step_by(width)
            .zip(vector)
            .for_each(|(slot, value)| *slot = value);
    }

    fn offset(&self, token: usize) -> usize {
        token / self.width * self.features * self.width + token % self.width
    }

    /// The tokens, in groups of whole panels and of nearly equal size.
    pub(super) fn groups(&self) -> impl Iterator<Item = Range<usize>> + use<T> {
        let tokens = self.tokens;
        let size = tokens.div_ceil(tokens.div_ceil(GROUP_TOKENS).max(1)).max(1).next_multiple_of(self.width);
        (0..tokens).step_by(size).map(move |start| start..tokens.min(start + size))
    }

    pub(super) fn group(&self, tokens: &Range<usize>) -> Group<'_, T> {
        Group { values: &self.values()[self.extent(tokens)], tokens: tokens.len(), width: self.width }
    }

    pub(super) fn group_mut(&mut self, tokens: &Range<usize>) -> &mut [T] {
        let extent = self.extent(tokens);
        &mut self.values_mut()[extent]
    }

    /// For each head of so many features, its share of each panel.
    pub(super) fn heads_mut(&mut self, size: usize) -> Vec<Vec<&mut [T]>> {
        let (count, length) = (self.features / size, size * self.width);
        let mut heads: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        for (index, share) in self.values_mut().chunks_exact_mut(length).enumerate() {
            heads[index % count].push(share);
        }
        heads
    }

    /// One such head.
    pub(super) fn head(&self, index: usize, size: usize) -> impl ExactSizeIterator<Item = &[T]> {
        let length = size * self.width;
        self.values()
            .chunks_exact(self.features * self.width)
            .map(move |panel| &panel[index * length..][..length])
    }

    pub(super) fn whole(&self) -> Group<'_, T> {
        self.group(&(0..self.tokens))
    }

    fn extent(&self, tokens: &Range<usize>) -> Range<usize> {
        tokens.start * self.features..tokens.end.next_multiple_of(self.width) * self.features
    }
}

impl Panels {
    /// Sets each token of `output` to `matrix` times that token.
    pub fn multiply(&self, matrix: Matrix, finish: Finish, output: &mut Self) {
        output.reshape(matrix.rows(), self.tokens, self.width);
        for tokens in self.groups() {
            Product::new(Floats, matrix, self.group(&tokens), output.group_mut(&tokens), finish).dispatch();
        }
    }
}
