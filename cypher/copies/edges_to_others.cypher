// Edges between the scene and the nodes that users made.
MATCH (ours:SceneMem {scene: $scene})-[r]-(theirs)
WHERE ours.id IS NOT NULL AND NOT theirs:SceneMem AND NOT theirs:SceneMemScene
RETURN ours.id AS id, startNode(r) = ours AS outgoing, type(r) AS type, properties(r) AS properties, theirs
