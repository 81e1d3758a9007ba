"""What the measures of sparse vectors, reordering and fusion share."""
