from truffler.server.collection_folders import CollectionFolders
from truffler.types.errors import missing_extra


def test_a_client_is_not_told_where_the_servers_python_is(tmp_path):
    message = CollectionFolders(tmp_path).without_paths(str(missing_extra("Parquet", "parquet")))
    assert "pyarrow" in message and "/" not in message
