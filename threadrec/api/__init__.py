"""The functions of the public API, which `threadrec` exports."""
