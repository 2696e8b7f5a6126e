"""The pictures that papers print: ratios, curves per group, additive terms, shares and tests."""
