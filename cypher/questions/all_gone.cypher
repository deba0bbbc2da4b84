MATCH (o:Gone {scene: $scene})
RETURN properties(o) AS thing
