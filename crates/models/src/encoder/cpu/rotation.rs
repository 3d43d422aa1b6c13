//! Rotary positions. The sines and cosines are laid out as the tokens are, and serve every head and layer.

use super::Panels;

/// The tables that the present batch has needed.
#[derive(Default)]
pub(super) struct Rotations(Vec<Table>);

struct Table {
    frequencies: Vec<f32>,
    positions: Vec<usize>,
    /// For each token, the cosine of each angle, and then its sine.
    values: Panels,
}

impl Rotations {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Turns each head of each token by the angles of the token's position.
    pub fn rotate(&mut self, frequencies: &[f32], positions: Vec<usize>, tokens: &mut Panels) {
        let known =
            self.0.iter().position(|table| table.frequencies == frequencies && table.positions == positions);
        let index = known.unwrap_or_else(|| {
            self.0.push(Table::new(frequencies, positions, tokens.width()));
            self.0.len() - 1
        });
        let (half, length) = (frequencies.len() * tokens.width(), tokens.features() * tokens.width());
        let tables = self.0[index].values.values().chunks_exact(2 * half);
        for (panel, table) in tokens.values_mut().chunks_exact_mut(length).zip(tables) {
            let (cosines, sines) = table.split_at(half);
            for head in panel.chunks_exact_mut(2 * half) {
                let (firsts, seconds) = head.split_at_mut(half);
                for ((first, second), (cosine, sine)) in
                    firsts.iter_mut().zip(seconds).zip(cosines.iter().zip(sines))
                {
                    (*first, *second) = (*first * cosine - *second * sine, *second * cosine + *first * sine);
                }
            }
        }
    }
}

impl Table {
    fn new(frequencies: &[f32], positions: Vec<usize>, width: usize) -> Self {
        let mut values = Panels::default();
        values.reshape(2 * frequencies.len(), positions.len(), width);
        for (token, &position) in positions.iter().enumerate() {
            let angles = frequencies.iter().map(|frequency| position as f32 * frequency);
            values.set_token(token, angles.clone().map(f32::cos).chain(angles.map(f32::sin)));
        }
        Self { frequencies: frequencies.into(), positions, values }
    }
}
