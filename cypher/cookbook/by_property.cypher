// Which things have a $value under your own property $key?
MATCH (o:Object {scene: $scene}) WHERE o[$key] = $value
RETURN o.category AS category, o.id AS id ORDER BY id
