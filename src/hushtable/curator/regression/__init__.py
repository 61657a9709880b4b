"""What the mechanisms for regression work on: exact Gram matrices, and the ridge loss."""
