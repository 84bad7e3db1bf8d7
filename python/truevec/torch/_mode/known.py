"""The operations that need no row of their own. Views need none either."""

from truevec.torch._mode.table import decomposes, keeps

# These move, choose or compare values, or make them without arithmetic.
keeps(
    """
    _local_scalar_dense _to_copy _unsafe_view _unsafe_index cat clone constant_pad_nd copy
    diag_embed diagonal_backward diagonal_scatter embedding flip gather index index_fill
    index_select lift_fresh_copy masked_fill masked_scatter masked_select repeat resize roll
    select_backward select_scatter set slice_backward slice_scatter split_with_sizes_copy stack take
    tril triu unsafe_split unsafe_split_with_sizes where as_strided detach squeeze t transpose
    unsqueeze

    empty empty_like empty_permuted empty_strided eye fill full full_like new_empty
    new_empty_strided new_full new_ones new_zeros ones ones_like scalar_tensor zero zeros zeros_like
    _efficientzerotensor arange

    _assert_async _assert_tensor_metadata _is_all_true _is_any_true all any bucketize count_nonzero
    eq equal ge gt is_pinned is_same_size isin isinf isnan isneginf isposinf le logical_and
    logical_not logical_or logical_xor lt ne nonzero record_stream searchsorted signbit

    ceil copysign floor nan_to_num neg sign trunc threshold threshold_backward

    _coalesced _nnz _sparse_coo_tensor_with_dims_and_tensors dense_dim is_coalesced sparse_dim
    sparse_compressed_tensor

    truevec:: prims:: profiler:: _indices _values _dimI _dimV is_set_to _has_same_storage_numel
    _new_zeros_with_same_feature_meta _lazy_clone _pin_memory _reshape_copy _assert_scalar
    _linalg_check_errors _foreach_copy _foreach_zero from_file sparse_coo_tensor
    _sparse_coo_tensor_with_dims _validate_compressed_sparse_indices resize_as _resize_output

    c10d::_allgather_base c10d::allgather c10d::alltoall c10d::alltoall_base c10d::barrier
    c10d::broadcast c10d::gather c10d::recv c10d::scatter c10d::send
    """
)

# PyTorch's own decompositions of these do the same on every device, and end in operations that are
# replaced or listed above.
decomposes(
    """
    elu elu_backward gelu gelu_backward glu glu_backward hardsigmoid hardsigmoid_backward hardswish
    hardswish_backward hardtanh hardtanh_backward leaky_relu leaky_relu_backward
    log_sigmoid_backward log_sigmoid_forward mish mish_backward silu silu_backward softplus
    softplus_backward _prelu_kernel _prelu_kernel_backward

    binary_cross_entropy_backward binary_cross_entropy_with_logits huber_loss huber_loss_backward
    mse_loss mse_loss_backward nll_loss2d_backward nll_loss2d_forward nll_loss_backward
    nll_loss_forward smooth_l1_loss smooth_l1_loss_backward xlogy

    logsumexp trace
    """
)
