MERGE (s:SceneMemScene:Scene {name: $scene})
ON CREATE SET s.revision = 0, s.format_version = $format_version, s.folded = 0, s.pruned = 0
