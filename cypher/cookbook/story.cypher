// What has happened to each $category, under any of its names?
MATCH (o:Object {scene: $scene, category: $category})
MATCH (e:Event {scene: $scene, object_id: o.id})
WITH o, e ORDER BY e.time, e.id
RETURN e.kind AS kind, e.category AS called, e.time AS time, o.id AS id
