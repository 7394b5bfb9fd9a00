#include <fmt/format.h>
#include <gmock/gmock.h>

#include <halostep/core/error.hpp>
#include <halostep/io/tours/city_file.hpp>

namespace halostep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Cases = std::initializer_list<std::pair<std::string, const char*>>;

CityFile csv_cities(std::string_view text, const std::string& name) {
  return parse_csv_cities(text, name);
}
CityFile csv_matrix(std::string_view text, const std::string& name) {
  return parse_csv_matrix(text, name);
}

void expect_refusals(decltype(parse_tsplib)& parse, Cases cases) {
  for (const auto& mistake : cases)
    EXPECT_THAT([&] { parse(mistake.first, "a"); }, ThrowsMessage<Error>(HasSubstr(mistake.second)))
        << mistake.first;
}

std::string explicit_file(std::string_view layout, std::string_view weights) {
  return fmt::format(
      "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\n",
      layout, weights);
}

TEST(TsplibFile, EveryLayoutGivesTheSameMatrix) {
  for (const auto& [layout, weights] : Cases{{"FULL_MATRIX", "9 1 2 3\n1 9 4 5\n2 4 9 6\n3 5 6 9"},
                                             {"UPPER_ROW", "1 2 3 4 5 6"},
                                             {"LOWER_ROW", "1 2 4 3 5 6"},
                                             {"UPPER_COL", "1 2 4 3 5 6"},
                                             {"LOWER_COL", "1 2 3 4 5 6"},
                                             {"UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"},
                                             {"LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"},
                                             {"UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"},
                                             {"LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"}}) {
    EXPECT_THAT(parse_tsplib(explicit_file(layout, weights), "a").cities.weights,
                ElementsAre(0, 1, 2, 3, 1, 0, 4, 5, 2, 4, 0, 6, 3, 5, 6, 0))
        << layout;
  }
}

TEST(TsplibFile, HeadersAndNumbersMayBeSpeltInManyWays) {
  const CityFile file = parse_tsplib(
      "NAME:a\r\nCOMMENT : 1\r\nCOMMENT: 2\r\ntype : TSP (someone)\r\nDIMENSION\t2\r\n\r\n"
      "EDGE_WEIGHT_TYPE :CEIL_2D\r\nFIXED_EDGES_SECTION\r\n0 7\r\n-1\r\n"
      "NODE_COORD_SECTION :\r\n  007\t1.5e+01 -2\r\n0 +3 .5",
      "a");
  EXPECT_EQ(file.cities.metric, Metric::ceil);
  EXPECT_THAT(file.ids, ElementsAre(7, 0));
  EXPECT_THAT(file.cities.points, ElementsAre(Vector3{15, -2, 0}, Vector3{3, 0.5, 0}));
  EXPECT_THAT(file.cities.fixed_edges, ElementsAre(ElementsAre(1, 0)));
}

TEST(TsplibFile, AMistakeIsRefusedWithItsLine) {
  const std::string head = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n";
  expect_refusals(parse_tsplib,
                  {{"NAME: a\nTYPE: CVRP\n", "a:2: this is a file of TYPE CVRP"},
                   {head, "a:4: the section ends after 1 cities, but DIMENSION is 2"},
                   {head + "2 1", "a:5: a city needs its number and exactly 2 coordinates"},
                   {head + "2 1 nan", "a:5: \"nan\" is not a finite number"},
                   {head + "1 1 1", "a:5: city 1 is listed twice"},
                   {head + "2 1 1\n3 2 2", "a:6: DIMENSION is 2, but there are more cities"},
                   {head + "2 1 1\nFIXED_EDGES_SECTION\n1 3\n-1", "a:7: there is no city 3"},
                   {"DIMENSION: 99999999999", "a:1: DIMENSION is 99999999999, but it must be"},
                   {explicit_file("UPPER_ROW", "1 2 3\n4"), "a:6: the weights end in row 2"},
                   {explicit_file("UPPER_ROW", "1 2 3 4 5 6 7"), "a:5: there are more weights"}});
}

TEST(CsvCities, TheHeadingsChooseThePlaneOrTheGlobe) {
  const CityFile globe = parse_csv_cities("LNG;City;Latitude\n2,35;Paris;48,86\n", "a");
  EXPECT_EQ(globe.cities.metric, Metric::great_circle);
  EXPECT_THAT(globe.cities.points, ElementsAre(Vector3{48.86, 2.35, 0}));
  EXPECT_THAT(globe.names, ElementsAre("Paris"));
  const CityFile space = parse_csv_cities("z,x,y\n3,1,2\n", "a");
  EXPECT_EQ(space.cities.metric, Metric::euclidean);
  EXPECT_THAT(space.cities.points, ElementsAre(Vector3{1, 2, 3}));
  expect_refusals(csv_cities,
                  {{"lat,lon\n1,2\n120,30\n", "a:3: a latitude of 120"},
                   {"x,y\n1,NaN\n", "a:2: "},
                   {"name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "a:4: this seems to be a row of totals"},
                   {"x (m),y (km)\n1,2\n", "a:1: the coordinates are in both"},
                   {"0,0\n3,0\n3,4\n", "add the header x,y"},
                   {"0;0\n3;0\n3;4\n", "add the header x,y"},
                   {"0,1\n1,0\n", "add --matrix"}});
}

TEST(CsvMatrix, NamesMayStandAboveOrBesideAndATriangleIsMirrored) {
  for (const auto& [text, last_name] :
       Cases{{"0,1.5,2\n1.5,0,3\n2,3,0\n", ""},
             {"-\t1,5\t2\r\n\t-\t3\r\n\t\t0\r\n", ""},
             {"a b c\n0 1.5 2\n1.5 0 3\n2 3 0\n", "c"},
             {"a,0\nb,1.5,0\nc,2,3,0\n", "c"},
             {"Roads\n\nfrom;a;b;c\na;;1,5;2\nb;1,5;;3\nc;2;3;\n", "c"},
             {",1.5,7,8\n1.5,0,1.5,2\n7,1.5,0,3\n8,2,3,0\n", "8"},
             {",0,1,2\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n", "2"},
             {"7,8,9\n0,1.5,2\n1.5,0,3\n2,3,0\n", "9"}}) {
    const CityFile file = parse_csv_matrix(text, "a");
    EXPECT_THAT(file.cities.weights, ElementsAre(0, 1.5, 2, 1.5, 0, 3, 2, 3, 0)) << text;
    EXPECT_EQ(file.names.empty() ? "" : file.names.back(), last_name) << text;
  }
}

TEST(CsvMatrix, AnEmptyCellOrAMarkIsAMissingRoad) {
  constexpr double none = INFINITY;
  for (const char* text :
       {"0,1,\n1,0,3\n,3,0\n", "0,1,inf\n1,0,3\nInfinity,3,0\n", "0 1 NA\n1 0 3\nnull 3 0\n",
        "0;1;#N/A\r\n1;0;3\r\nNULL;3;0\r\n", "0\n1,0\n,3,0\n", ",1,\n,,3\n,,0\n",
        ",NA,US,CA\nNA,,1,\nUS,1,,3\nCA,,3,\n"})
    EXPECT_THAT(parse_csv_matrix(text, "a").cities.weights,
                ElementsAre(0, 1, none, 1, 0, 3, none, 3, 0))
        << text;
  // Only an empty triangle mirrors the other.
  EXPECT_THAT(parse_csv_matrix("0,1\ninf,0\n", "a").cities.weights, ElementsAre(0, 1, none, 0));
  for (const char* text : {",a,b,c\na,,,\nb,1,,2\nc,3,4,\n", "NA,NA,NA\n1,NA,2\n3,4,NA\n"})
    EXPECT_THAT(parse_csv_matrix(text, "a").cities.weights,
                ElementsAre(0, none, none, 1, 0, 2, 3, 4, 0))
        << text;
  EXPECT_THAT(parse_csv_matrix(",a,b,c\na,,1,\nb,2,,\nc,3,4,\n", "a").cities.weights,
              ElementsAre(0, 1, none, 2, 0, none, 3, 4, 0));
}

TEST(CsvMatrix, NumberedCitiesWithABlankDiagonalAreRecognisedOrWarnedOf) {
  for (const char* text :
       {",0,1,2\n0,,5,\n1,5,,7\n2,6,7,\n", "from,4,8,9\n4,NA,5,NA\n8,5,NA,7\n9,6,7,NA\n"})
    EXPECT_THAT(parse_csv_matrix(text, "a").cities.weights,
                ElementsAre(0, 5, INFINITY, 5, 0, 7, 6, 7, 0))
        << text;
  const CityFile unclear = parse_csv_matrix(",1,2,3\n1,,5,6\n2,5,,7\n3,6,7,\n", "a");
  EXPECT_EQ(unclear.cities.size(), 4);
  EXPECT_THAT(unclear.warnings,
              testing::Contains(testing::HasSubstr("a:1: the first row and column")));
}

TEST(CsvMatrix, AMistakeIsRefusedWithItsLine) {
  expect_refusals(
      csv_matrix,
      {{"0,1,2,3\n1,0,4,5\n", "a:2: the matrix is not square"},
       {"0,1,2\n1,0,3\n2,3,0\n4,5,6\n", "a:4: the matrix is not square"},
       {"0,1,2,3\n1,0,4,5\n2", "a:3: the matrix is not square"},
       {"0,1,2\n1,0,3\n7", "a:3: distance 2 of this row is missing"},
       {"0,1,2\n1,0,35\n2,3", "a:3: this row is cut short"},
       {"0,1,2\n0,3\n0\n", "a:2: distance 3 of this row is missing"},
       {",a,b,c\na,0,1,2\nc,2,3,0\nx,1,0,3\n", "a:4: the rows name the cities in another order"},
       {"0,1\n-1,0\n", "a:2: distance 1 is \"-1\""},
       {"0,1,2\n1,0,nan\n2,3,0\n", "a:2: distance 3 is \"nan\""},
       {"0,1\n1,0,3\n,3,0\n", "a:1: distance 3 of this row is missing; for no road, write inf"},
       {"0,1,-inf\n1,0,3\n2,3,0\n", "a:1: distance 3 is \"-inf\""},
       {",a,b\nb,1,0\na,0,1\n", "a:2: the rows name the cities in another order"},
       // Cut short by a row, these would pass for smaller matrices.
       {"0,1,2\n1,0,3\n", "a:2: the matrix is not square"},
       {",a,b,c\na,0,1,2\nb,1,0,3\n", "a:3: the matrix is not square"},
       // And so would these, with a column lost or a note below.
       {"a,0,1\nb,1,0\nc,2,3\n",
        "a:3: the matrix is not square: it has 3 rows, of up to 2 distances"},
       {",a,b\na,0,1\nb,1,0\nin km\n", "a:4: the matrix is not square"}});
}

TEST(CsvMatrix, TheDialectSettlesBlanksWithDecimalCommas) {
  EXPECT_THAT(parse_csv_matrix("0 1,500\n1.200,5 0\n", "a", {' ', ','}).cities.weights,
              ElementsAre(0, 1.5, 1200.5, 0));
  EXPECT_THAT(parse_csv_matrix("0;1,500\n2,5e0;0\n", "a", {.decimal = ','}).cities.weights,
              ElementsAre(0, 1.5, 2.5, 0));
}

}  // namespace
}  // namespace halostep::test
