// Takes the scene's lock and changes nothing. Setting `revision` to itself could write back an old value.
MATCH (s:SceneMemScene {name: $scene})
SET s.locked = true
REMOVE s.locked
RETURN s.revision AS revision
