"""Still pictures of a graph: a floor plan beside a tree, as SVG or PNG."""
