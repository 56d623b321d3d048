"""Work out who answers whom on a talk page, and repair its indentation."""
