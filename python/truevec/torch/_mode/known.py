"""Operations that only make, move or look at values. Views need no listing."""

from truevec.torch._mode.table import keeps

keeps(
    """
    empty empty_like empty_permuted empty_strided eye fill from_file full full_like new_empty
    new_empty_strided new_full new_ones new_zeros ones ones_like scalar_tensor tril_indices
    triu_indices zero zeros zeros_like _efficientzerotensor _new_zeros_with_same_feature_meta

    _chunk_cat _lazy_clone _pin_memory _reshape_copy _resize_output _stack _to_copy _unsafe_view
    as_strided_scatter block_diag cat clone constant_pad_nd copy diag_embed diagonal_backward
    diagonal_scatter embedding flip lift lift_fresh_copy narrow_copy repeat resize resize_as roll
    rot90 select_backward select_scatter set slice_backward slice_scatter split_with_sizes_copy
    stack tril triu unsafe_split unsafe_split_with_sizes _foreach_copy _foreach_zero

    _assert_async _assert_scalar _assert_tensor_metadata _has_same_storage_numel
    _linalg_check_errors _local_scalar_dense _print is_pinned is_same_size is_set_to record_stream
    sym_constrain_range sym_constrain_range_for_size

    _amp_foreach_non_finite_check_and_unscale _amp_update_scale

    _coalesced _convert_indices_from_coo_to_csr _convert_indices_from_csr_to_coo _dimI _dimV _nnz
    _sparse_compressed_tensor_with_dims _sparse_coo_tensor_with_dims
    _sparse_coo_tensor_with_dims_and_tensors _validate_compressed_sparse_indices
    copy_sparse_to_sparse dense_dim is_coalesced resize_as_sparse sparse_compressed_tensor
    sparse_coo_tensor sparse_dim sparse_resize sparse_resize_and_clear

    prims:: profiler:: truevec::
    transformers::grouped_mm_fallback transformers::grouped_mm_fallback_backward

    c10d::_allgather_base c10d::allgather c10d::alltoall c10d::alltoall_base c10d::barrier
    c10d::broadcast c10d::gather c10d::recv c10d::scatter c10d::send
    """
)
