// Takes the scene's lock. The new revision has no journal entry, so other clients load the scene again.
MATCH (s:SceneMemScene {name: $scene})
SET s.revision = s.revision + 1
RETURN properties(s) AS scene
