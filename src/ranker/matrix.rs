//! The one matrix product that training runs on.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::Matrix;

#[expect(clippy::expect_used, reason = "callers work each shape out from its own data")]
pub fn multiply(
    output: &mut [f32],
    a: Matrix,
    b: GemmInputB<f32>,
    options: GemmOptions<f32, f32, f32>,
) {
    super::foreground::give_way();
    GemmExecutor::new().gemm(output, GemmInputA::Unpacked(a), b, options).expect("matching shapes");
}

/// The leading columns of a wider matrix, whose rows are `stride` apart.
#[expect(clippy::expect_used, reason = "callers work each shape out from its own data")]
pub fn columns(values: &[f32], shape: [usize; 2], stride: usize) -> Matrix<'_> {
    Matrix::from_slice_with_strides(shape, values, [stride, 1]).expect("a matching shape")
}
