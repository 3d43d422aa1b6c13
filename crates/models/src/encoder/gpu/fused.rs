//! Each step as one launch of a kernel from `kernels/`.

use candle_core::{DType, Result, Tensor};

use super::{Attention, Norm, Spans, Steps};
use crate::card::Argument::{Absent, Float, Input, Integer};
use crate::card::Kernel;
use crate::encoder::Activation;

/// These three are as in the kernels.
const THREADS: usize = 128;
const WARP: usize = 32;
const QUERIES: usize = 64;

pub(in crate::encoder) struct Fused;

fn kernel(name: &str, input: &Tensor, grid: [usize; 3]) -> Kernel {
    Kernel { name: format!("{name}_{}", input.dtype().as_str()), grid, threads: THREADS }
}

impl Steps for Fused {
    fn add_norm(&self, input: &Tensor, residual: &Tensor, norm: &Norm) -> Result<Tensor> {
        let (rows, features) = input.dims2()?;
        let arguments = [
            Input(input),
            Input(residual),
            Input(&norm.vectors),
            Integer(rows),
            Integer(features),
            Float(norm.epsilon),
        ];
        kernel("add_norm", input, [rows.div_ceil(THREADS / WARP), 1, 1]).fill(
            (rows, features),
            input.dtype(),
            &arguments,
        )
    }

    fn activate(&self, input: &Tensor, bias: &Tensor, activation: Activation) -> Result<Tensor> {
        let (rows, features) = input.dims2()?;
        let arguments = [Input(input), Input(bias), Integer(features), Integer(activation as usize)];
        kernel("activate", input, [rows, 1, 1]).fill((rows, features), input.dtype(), &arguments)
    }

    fn attend(&self, attention: &Attention, spans: &Spans) -> Result<Tensor> {
        let &Attention { joined, query_bias, distance_bias, heads, only_first } = attention;
        let (rows, queries) = if only_first { (spans.count, 1) } else { (joined.dim(0)?, spans.longest) };
        let features = query_bias.elem_count();
        let arguments = [
            Input(joined),
            Input(query_bias),
            distance_bias.map_or(Absent, Input),
            Input(&spans.starts),
            Integer(distance_bias.map_or(0, |bias| bias.dims()[1].div_ceil(2))),
            Integer(only_first.into()),
        ];
        let grid = [spans.count, heads, queries.div_ceil(QUERIES)];
        kernel(&format!("attend_{}", features / heads), joined, grid).fill(
            (rows, features),
            joined.dtype(),
            &arguments,
        )
    }

    fn pool(&self, states: &Tensor, spans: &Spans, takes_max: bool) -> Result<Tensor> {
        let features = states.dim(1)?;
        let arguments = [
            Input(states),
            Input(&spans.starts),
            Input(&spans.pooled_from),
            Integer(features),
            Integer(takes_max.into()),
        ];
        let grid = [spans.count, features.div_ceil(THREADS), 1];
        kernel("pool", states, grid).fill((spans.count, features), DType::F32, &arguments)
    }
}
