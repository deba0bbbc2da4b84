// For the local engine, in place of node_key: it changes a label by copying the node, which a unique key refuses.
CREATE INDEX scenemem_node IF NOT EXISTS FOR (n:SceneMem) ON (n.scene, n.id)
