// java Jdbc.java PORT. Prints what PostgreSQL's JDBC driver answers, with a blank line after each call.
import java.sql.*;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

public class Jdbc {
  public static void main(String[] args) throws SQLException {
    try (var connection = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + args[0] + "/postgres?user=postgres")) {
      var meta = connection.getMetaData();
      show("getTableTypes", meta::getTableTypes);
      show("getSchemas", () -> meta.getSchemas(null, "%r"));
      show("getCatalogs", meta::getCatalogs);
      show("getMaxColumnNameLength", meta::getMaxColumnNameLength);
      show("getMaxColumnsInIndex", meta::getMaxColumnsInIndex);
      show("getDefaultTransactionIsolation", meta::getDefaultTransactionIsolation);
      show("getSQLKeywords", () -> meta.getSQLKeywords().isEmpty());
      show("getClientInfoProperties", meta::getClientInfoProperties);
      show("getTypeInfo", () -> rows(meta.getTypeInfo()).stream().filter(row -> row.toString().matches("\\[_?(int8|numeric|text),.*")).sorted((a, b) -> a.toString().compareTo(b.toString())).toList());
      for (var schema : List.of("public", "hr")) {
        show("getTables " + schema, () -> meta.getTables(null, schema, "%", null));
        show("getColumns " + schema, () -> meta.getColumns(null, schema, "%", "%"));
        show("getFunctions " + schema, () -> meta.getFunctions(null, schema, "%"));
        show("getFunctionColumns " + schema, () -> meta.getFunctionColumns(null, schema, "%", "%"));
        show("getProcedures " + schema, () -> meta.getProcedures(null, schema, "%"));
        show("getProcedureColumns " + schema, () -> meta.getProcedureColumns(null, schema, "%", "%"));
        show("getUDTs " + schema, () -> meta.getUDTs(null, schema, "%", null));
      }
      show("an escaped pattern", () -> meta.getColumns(null, null, "sales", "store\\_id"));
      for (var name : List.of("public.stores", "public.sales", "hr.Staff", "hr.badges")) {
        var schema = name.split("\\.")[0];
        var table = name.split("\\.")[1];
        show("getPrimaryKeys " + name, () -> meta.getPrimaryKeys(null, schema, table));
        show("getImportedKeys " + name, () -> meta.getImportedKeys(null, schema, table));
        show("getExportedKeys " + name, () -> meta.getExportedKeys(null, schema, table));
        show("getIndexInfo " + name, () -> rows(meta.getIndexInfo(null, schema, table, false, true)).stream().map(row -> row.subList(0, 10)).toList());
        show("getBestRowIdentifier " + name, () -> meta.getBestRowIdentifier(null, schema, table, 0, true));
        show("getTablePrivileges " + name, () -> rows(meta.getTablePrivileges(null, schema, table)).stream().filter(row -> row.contains("SELECT")).toList());
        show("getColumnPrivileges " + name, () -> rows(meta.getColumnPrivileges(null, schema, table, "%")).stream().filter(row -> row.contains("SELECT")).toList());
      }
      show("getCrossReference", () -> meta.getCrossReference(null, "public", "stores", null, "public", "sales"));
      show("ResultSetMetaData", () -> columns(connection.prepareStatement("SELECT * FROM hr.\"Staff\"").getMetaData()));
      show("a prepared statement", () -> runOften(connection));
    }
  }

  /** From the fifth run the driver names the statement, and asks for binary values. */
  static List<Object> runOften(Connection connection) throws SQLException {
    var statement = connection.prepareStatement(
      "SELECT oid, typname, typtype, typlen, typinput, ?::date + 1 FROM pg_type WHERE typname = ANY (?) ORDER BY 1");
    var results = new ArrayList<Object>();
    for (int run = 1; run <= 7; run++) {
      statement.setString(1, "2024-02-2" + run);
      statement.setArray(2, connection.createArrayOf("text", new String[] {"int4", "date"}));
      results.add(rows(statement.executeQuery()));
    }
    return results;
  }

  static List<Object> columns(ResultSetMetaData meta) throws SQLException {
    var columns = new ArrayList<Object>();
    for (int i = 1; i <= meta.getColumnCount(); i++)
      columns.add(List.of(meta.getColumnLabel(i), meta.getColumnTypeName(i), meta.getColumnType(i), meta.getPrecision(i), meta.getScale(i)));
    return columns;
  }

  static List<List<String>> rows(ResultSet result) throws SQLException {
    var rows = new ArrayList<List<String>>();
    while (result.next()) {
      var row = new ArrayList<String>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) row.add(result.getString(i));
      rows.add(row);
    }
    return rows;
  }

  static void show(String title, Callable<Object> call) {
    System.out.println(title);
    try {
      var answer = call.call();
      if (answer instanceof ResultSet result) answer = rows(result);
      for (var line : answer instanceof List<?> lines ? lines : List.of(answer)) System.out.println(line);
    } catch (Exception error) {
      System.out.println("FAILED " + error);
    }
    System.out.println();
  }
}
