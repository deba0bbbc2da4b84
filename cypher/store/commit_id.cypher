MATCH (d:SceneMemDelta {scene: $scene, revision: $revision})
RETURN d.commit AS commit
