"""Company research: a disclosed and confirmed run over a website and files, and its report."""
