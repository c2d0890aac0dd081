package dev.firn.snowflake;

/**
 * What the channels of one table need to load files.
 *
 * @param piped whether new files go through a pipe. One that is on the stage already is finished
 *     the way it was begun, since only that way's history knows it.
 */
record FileTable(
    TableName name, Stage stage, FailedFiles failed, CopyLoad copy, PipeLoad pipe, boolean piped) {

  ChannelFolder folder(String channel) {
    return new ChannelFolder(
        this, channel, "firn/" + Slugs.of(name) + "/" + Slugs.of(channel) + "/");
  }
}
