"""What the measures of columns share: their rows, their changes, and the drivers for them."""
