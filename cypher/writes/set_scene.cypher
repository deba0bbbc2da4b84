MATCH (s:SceneMemScene {name: $scene})
SET s += $properties
