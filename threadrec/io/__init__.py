"""Bytes and files: decoding, unpacking and atomic writes."""
