find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
# Debian's name for it, and then its makers'. Linked statically, an installation does not need it.
find_library(TUTTI_OTF2 NAMES libopen-trace-format2.a open-trace-format2 otf2)

# The page's three files become one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css page/page.js)
file(READ page/page.css STYLE)
file(READ page/page.js SCRIPT)
file(READ page/page.html PAGE)
string(CONFIGURE "${PAGE}" PAGE @ONLY)
file(CONFIGURE OUTPUT page_text.hpp @ONLY CONTENT [[
#include <string_view>
inline constexpr std::string_view page_text = R"page(@PAGE@)page";
]])

tutti_tool(tutti-profiler FOLDER lib/tutti
           LIBRARIES tutti_runtime nlohmann_json::nlohmann_json Threads::Threads)
if(TUTTI_OTF2)
    target_link_libraries(tutti-profiler PRIVATE ${TUTTI_OTF2})
    set_source_files_properties(without_otf2/trace.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
    message(STATUS "There is no OTF2, so tutti profile will refuse --otf2")
    set_source_files_properties(trace.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
target_include_directories(tutti-profiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(tutti-profiler mpiexec)
# Its library is slow to optimise, and it runs once.
set_source_files_properties(report/json.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
