package dev.firn.source.mysql.value;

import dev.firn.change.ArrayRow;
import dev.firn.change.LazyDecoder;
import dev.firn.change.TextBuffer;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts a column's values from the binlog into rows, as objects or as the bytes that they are. */
public interface CellDecoder {
  /** Leaves the column absent if its value cannot be told from the binlog. */
  void read(BinlogBytes in, ArrayRow row, int column);

  static CellDecoder eager(Function<BinlogBytes, @Nullable Object> decoder) {
    return (in, row, column) -> {
      Object value = decoder.apply(in);
      if (value != null) {
        row.set(column, value);
      }
    };
  }

  /** For one that fits a long. */
  static CellDecoder integer(int size, boolean unsigned) {
    return new Lazy(size, 0) {
      @Override
      public Object decode(byte[] log, int start) {
        return number(new BinlogBytes(log, start));
      }

      @Override
      public boolean tryWriteJson(byte[] log, int start, TextBuffer out) {
        out.writeNumber(number(new BinlogBytes(log, start)));
        return true;
      }

      private long number(BinlogBytes in) {
        return unsigned ? in.readLittleEndian(size) : in.readSignedLittleEndian(size);
      }
    };
  }

  /** For a value of so many bytes whose text needs no escapes. */
  static CellDecoder printed(int size, BiConsumer<BinlogBytes, TextBuffer> printer) {
    return new Lazy(size, 0) {
      @Override
      public Object decode(byte[] log, int start) {
        TextBuffer text = new TextBuffer();
        printer.accept(new BinlogBytes(log, start), text);
        return text.toString();
      }

      @Override
      public boolean tryWriteJson(byte[] log, int start, TextBuffer out) {
        out.write('"');
        printer.accept(new BinlogBytes(log, start), out);
        out.write('"');
        return true;
      }
    };
  }

  /** For text that means UTF-8 wherever it is well formed. */
  static CellDecoder utf8(int lengthBytes, CharsetDecoders.Decoder decoder) {
    return new Lazy(0, lengthBytes) {
      @Override
      public Object decode(byte[] log, int start) {
        BinlogBytes in = new BinlogBytes(log, start);
        return decoder.read(in, (int) in.readLittleEndian(lengthBytes));
      }

      @Override
      public boolean tryWriteJson(byte[] log, int start, TextBuffer out) {
        int length = (int) new BinlogBytes(log, start).readLittleEndian(lengthBytes);
        return out.tryWriteJsonString(log, start + lengthBytes, length);
      }
    };
  }

  /** Only makes sure that the event has the whole value. */
  abstract class Lazy extends LazyDecoder implements CellDecoder {
    private final int size;
    private final int lengthBytes;

    Lazy(int size, int lengthBytes) {
      this.size = size;
      this.lengthBytes = lengthBytes;
    }

    @Override
    public void read(BinlogBytes in, ArrayRow row, int column) {
      row.setLazily(column, this, in.position());
      in.pass(size + (int) in.readLittleEndian(lengthBytes));
    }
  }
}
