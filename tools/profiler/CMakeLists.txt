find_package(nlohmann_json REQUIRED)
# Debian's name for it, and then its makers'. Linked statically, an installation does not need it.
find_library(TUTTI_OTF2 NAMES libopen-trace-format2.a open-trace-format2 otf2)

# Each page's files become one string.
file(GLOB page_files page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ page/page.css STYLE)
file(READ page/common.js common)
file(READ page/page.html frame)
foreach(page profile comparison)
    file(READ page/${page}.js own)
    set(SCRIPT "${common}\n${own}")
    string(CONFIGURE "${frame}" ${page}_page @ONLY)
endforeach()
file(CONFIGURE OUTPUT page_text.hpp @ONLY CONTENT [[
#include <string_view>
inline constexpr std::string_view profile_page = R"page(@profile_page@)page";
inline constexpr std::string_view comparison_page = R"page(@comparison_page@)page";
]])

# What turns events into a report does no input or output, so the tests can drive it too.
file(GLOB core CONFIGURE_DEPENDS analysis/*.cpp reduction/*.cpp findings/*.cpp)
list(APPEND core ${CMAKE_CURRENT_SOURCE_DIR}/report/paths.cpp ${CMAKE_CURRENT_SOURCE_DIR}/report/report.cpp
                 ${CMAKE_CURRENT_SOURCE_DIR}/report/words.cpp)
add_library(tutti_analysis STATIC ${core})
target_include_directories(tutti_analysis PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(tutti_analysis PUBLIC tutti_runtime Threads::Threads)
tutti_use_precompiled(tutti_analysis product)
tutti_unite(tutti_analysis)

set(unwanted ${core})
if(TUTTI_OTF2)
    list(APPEND unwanted ${CMAKE_CURRENT_SOURCE_DIR}/trace/without_otf2.cpp)
else()
    message(STATUS "There is no OTF2, so tutti profile will refuse --otf2")
    foreach(name archive definitions records)
        list(APPEND unwanted ${CMAKE_CURRENT_SOURCE_DIR}/trace/${name}.cpp)
    endforeach()
endif()
tutti_tool(tutti-profiler FOLDER lib/tutti WITHOUT ${unwanted}
           LIBRARIES tutti_analysis nlohmann_json::nlohmann_json $<$<BOOL:${TUTTI_OTF2}>:${TUTTI_OTF2}>)
target_include_directories(tutti-profiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(tutti-profiler mpiexec)
# It only passes results on, and its libraries are slow to optimise. Some GCCs then refuse the precompiled header.
target_compile_options(tutti-profiler PRIVATE -O1)
set_target_properties(tutti-profiler PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
