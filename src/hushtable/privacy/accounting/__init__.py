"""The calculators of `ht.privacy`. No release is calibrated or charged by them."""
