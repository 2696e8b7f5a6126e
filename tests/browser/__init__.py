"""Tests in real Jupyter hosts, in Chromium."""
